// What a Scope knows and does not tell: what it will give its ops, and the shapes that it has inferred.
#pragma once

#if __has_include("tensorflow/cc/framework/scope_internal.h")
#include <string>
#include <vector>

#include "tensorflow/cc/framework/scope_internal.h"
#include "tensorflow/core/common_runtime/shape_refiner.h"
#include "tfraw_shim/guards/graphs.h"

namespace tfraw::fields {

TFRAW_EXPOSE(scope_op_name, tensorflow::Scope::Impl, op_name_, std::string)
TFRAW_EXPOSE(scope_device, tensorflow::Scope::Impl, device_, std::string)

}  // namespace tfraw::fields

namespace tfraw::scopes {

template <class Scope>
std::vector<std::string> settings(const Scope& scope) {
  const auto& inner = *scope.impl();
  return {inner.name(), fields::scope_op_name(inner), fields::scope_device(inner)};
}

inline tensorflow::TensorShapeProto shape_of(const tensorflow::Scope& scope, const tensorflow::Output& output) {
  tensorflow::TensorShapeProto shape;
  auto* context = fields::scope_refiner(*scope.impl())->GetContext(output.node());
  if (context && output.index() >= 0 && output.index() < context->num_outputs()) {
    context->ShapeHandleToProto(context->output(output.index()), &shape);
  } else {
    shape.set_unknown_rank(true);
  }
  return shape;
}

}  // namespace tfraw::scopes
#endif
