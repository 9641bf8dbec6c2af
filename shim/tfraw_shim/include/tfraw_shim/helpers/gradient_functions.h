// The gradient registry takes only plain functions. One of those stands for every closure, and finds it by the op.
#pragma once

#include "tfraw_shim/core.h"

#if __has_include("tensorflow/cc/framework/grad_op_registry.h")
#include <map>
#include <mutex>

#include "tensorflow/cc/framework/grad_op_registry.h"

namespace tfraw::gradient_functions {

using namespace tensorflow;
using Function = std::function<std::remove_pointer_t<ops::GradFunc>>;

struct Table {
  std::mutex mutex;
  std::map<std::string, Function> by_op;
};

inline Table& table() {
  static auto* const table = new Table;
  return *table;
}

inline Status dispatch(const Scope& scope, const Operation& op, const std::vector<Output>& grad_inputs,
                       std::vector<Output>* grad_outputs) {
  std::unique_lock<std::mutex> lock(table().mutex);
  const Function& function = table().by_op.at(op.node()->type_string());
  lock.unlock();
  Status status = function(scope, op, grad_inputs, grad_outputs);
  if (status.ok() && grad_outputs->size() != static_cast<size_t>(op.num_inputs())) {
    return errors::InvalidArgument("the gradient of ", op.node()->type_string(), " must give one output for each input");
  }
  return status;
}

inline bool add(ops::GradOpRegistry& registry, const std::string& op, Function function) {
  require(static_cast<bool>(function), "the gradient function is empty");
  std::lock_guard<std::mutex> lock(table().mutex);
  ops::GradFunc known;
  if (registry.Lookup(op, &known).ok() || !table().by_op.emplace(op, std::move(function)).second) {
    fail(TFRAW_ERROR_VALUE, "a gradient for " + op + " is already registered");
  }
  return registry.Register(op, dispatch);
}

}  // namespace tfraw::gradient_functions
#endif
