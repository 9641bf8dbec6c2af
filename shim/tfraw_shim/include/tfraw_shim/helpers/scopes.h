// What a Scope will give its ops. Its own methods only tell by using up a name.
#pragma once

#if __has_include("tensorflow/cc/framework/scope_internal.h")
#include <string>
#include <vector>

#include "tensorflow/cc/framework/scope_internal.h"
#include "tfraw_shim/guards/fields.h"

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

}  // namespace tfraw::scopes
#endif
