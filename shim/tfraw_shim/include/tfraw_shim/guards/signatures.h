// FunctionDefHelper aborts on a signature that does not parse.
#pragma once

#include "tensorflow/core/framework/op_def_builder.h"
#include "tfraw_shim/core.h"

namespace tfraw::signatures {

template <class Specs>
void require_valid(const Specs& inputs, const Specs& outputs, const Specs& attrs) {
  tensorflow::OpDefBuilder builder("function");
  for (const auto& spec : inputs) builder.Input(spec);
  for (const auto& spec : outputs) builder.Output(spec);
  for (const auto& spec : attrs) builder.Attr(spec);
  tensorflow::OpRegistrationData data;
  require_ok(builder.Finalize(&data));
}

}  // namespace tfraw::signatures
