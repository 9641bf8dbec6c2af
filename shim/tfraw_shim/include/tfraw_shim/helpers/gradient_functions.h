// The gradient registry takes only plain functions. One of those stands for every closure, and finds it by the op.
#pragma once

#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/globals.h"

#if __has_include("tensorflow/cc/framework/grad_op_registry.h")
#include <map>

#include "tensorflow/cc/framework/grad_op_registry.h"
#include "tensorflow/cc/ops/math_ops.h"

namespace tfraw::gradient_functions {

using namespace tensorflow;
using Function = std::function<std::remove_pointer_t<ops::GradFunc>>;

struct Entry {
  std::shared_ptr<const Function> function;
  bool is_default;
};

using Table = globals::Locked<std::map<std::string, Entry>>;  // By op.

inline Status dispatch(const Scope& scope, const Operation& op, const std::vector<Output>& grad_inputs,
                       std::vector<Output>* grad_outputs) {
  const auto function = Table()->at(op.node()->type_string()).function;
  Status status = (*function)(scope, op, grad_inputs, grad_outputs);
  if (status.ok() && grad_outputs->size() != static_cast<size_t>(op.num_inputs())) {
    return errors::InvalidArgument("the gradient of ", op.node()->type_string(), " must give one output for each input");
  }
  return status;
}

// Says whether the op now has this gradient. Only a default one gives way, and only to one that is not a default.
inline bool set(ops::GradOpRegistry& registry, const std::string& op, Function function, bool is_default) {
  require(static_cast<bool>(function), "the gradient function is empty");
  Entry entry{std::make_shared<const Function>(std::move(function)), is_default};
  const Table table;
  if (const auto found = table->find(op); found != table->end()) {
    if (is_default || !found->second.is_default) return false;
    return std::swap(found->second, entry), true;
  }
  if (ops::GradFunc known; registry.Lookup(op, &known).ok()) return false;
  table->emplace(op, std::move(entry));
  return registry.Register(op, dispatch);
}

inline bool add(ops::GradOpRegistry& registry, const std::string& op, Function function) {
  if (!set(registry, op, std::move(function), false)) fail(TFRAW_ERROR_VALUE, "a gradient for " + op + " is already registered");
  return true;
}

inline Status of_identity_n(const Scope&, const Operation& op, const std::vector<Output>& upstream, std::vector<Output>* results) {
  std::string custom;
  if (TryGetNodeAttr(op.node()->attrs(), "_gradient_op_type", &custom) && custom.rfind("CustomGradient", 0) == 0) {
    return errors::Unimplemented(op.node()->name(), " stands for a tf.custom_gradient, which C++ cannot call. To differentiate "
                                 "the ops themselves, delete its attribute _gradient_op_type");
  }
  *results = upstream;
  return Status();
}

inline Status of_erfc(const Scope& scope, const Operation& op, const std::vector<Output>& upstream, std::vector<Output>* results) {
  ops::GradFunc of_erf;
  TF_RETURN_IF_ERROR(ops::GradOpRegistry::Global()->Lookup("Erf", &of_erf));
  return of_erf(scope, op, {ops::Neg(scope, upstream[0])}, results);
}

// TensorFlow's C++ lacks these. An inlined call leaves an IdentityN, and GELU is made of Erfc.
inline void add_missing() {
  set(*ops::GradOpRegistry::Global(), "IdentityN", of_identity_n, true);
  set(*ops::GradOpRegistry::Global(), "Erfc", of_erfc, true);
}

}  // namespace tfraw::gradient_functions
#endif
