// The C API fills every TF_Buffer through one function. Here it fails for a message that could not be read back.

#if defined(LogMessageFatal) && __has_include("tensorflow/c/tf_buffer.h")
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/core/platform/errors.h"
#include "tfraw_shim/guards/serializing.h"
#include "tfraw_shim/redirects.h"

namespace tfraw::serializing {
namespace {

tensorflow::Status (*unchecked_to_buffer)(const MessageLite&, TF_Buffer*);

tensorflow::Status to_buffer(const MessageLite& message, TF_Buffer* buffer) {
  std::string flaw = flaw_in_size(message.ByteSizeLong());
  if (flaw.empty()) {
    const tensorflow::Status status = unchecked_to_buffer(message, buffer);
    if (status.ok()) flaw = flaw_in({static_cast<const char*>(buffer->data), buffer->length}, message);
    if (flaw.empty() || !redirects::is_for_the_shim()) return status;
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
    *buffer = {};
  } else if (!redirects::is_for_the_shim()) {
    return unchecked_to_buffer(message, buffer);
  }
  return absl::InvalidArgumentError(refusal(message, flaw));
}

[[gnu::constructor]] void install() {
  redirects::install({{"_ZN10tensorflow15MessageToBufferERKN6google8protobuf11MessageLiteEP9TF_Buffer", &to_buffer, unchecked_to_buffer}});
}

}  // namespace
}  // namespace tfraw::serializing
#endif
