// Writes the fingerprint of a SavedModel. TensorFlow itself does that only from Python.
#pragma once

#include "tfraw_shim/core.h"

#if __has_include("tensorflow/cc/saved_model/fingerprinting.h")
#include "tensorflow/cc/saved_model/fingerprinting.h"
#include "tensorflow/core/platform/env.h"

namespace tfraw::fingerprints {

inline tensorflow::Status write(const std::string& folder) {
  const auto fingerprint = tensorflow::saved_model::fingerprinting::CreateFingerprintDef(folder);
  if (!fingerprint.ok()) return fingerprint.status();
  return tensorflow::WriteBinaryProto(tensorflow::Env::Default(), folder + "/fingerprint.pb", *fingerprint);
}

}  // namespace tfraw::fingerprints
#endif
