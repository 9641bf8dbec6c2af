// Guards for eager operations and handles, in C++ and through the C API.
#pragma once

#if __has_include("tensorflow/c/eager/tfe_op_internal.h")
#include <map>
#include <variant>

#include "tensorflow/c/eager/tfe_context_internal.h"
#include "tensorflow/c/eager/tfe_op_internal.h"
#include "tensorflow/core/common_runtime/eager/eager_operation.h"
#include "tensorflow/core/common_runtime/eager/tensor_handle_data.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
TFRAW_EXPOSE(next_argument, tensorflow::EagerOperation, inference_arg_idx_, int)
TFRAW_EXPOSE(readiness, tensorflow::LocalTensorHandleData, ctrl_, std::variant<bool>)
TFRAW_EXPOSE(handle_data, tensorflow::TensorHandle, data_, std::variant<tensorflow::LocalTensorHandleData>)
TFRAW_EXPOSE(handle_mirrors, tensorflow::TensorHandle, local_mirrors_,
             std::map<const tensorflow::Device*, tensorflow::LocalTensorHandleData>)
TFRAW_EXPOSE(handle_mutex, tensorflow::TensorHandle, mu_, tensorflow::mutex)
}  // namespace tfraw::fields

namespace tfraw::eager {

// A context that ends tells only its current executors. An earlier one would call it back afterwards.
inline void leave_executor(tensorflow::ImmediateExecutionContext& context) {
  auto* whole = tensorflow::ContextFromInterface(&context);
  whole->Executor().RemoveCleanups(reinterpret_cast<intptr_t>(whole));
}

// An operation infers its attributes from each input that is added, and takes for granted that its op has one more.
inline void require_room_for(const tensorflow::AbstractOperation& abstract, size_t count) {
  const auto* operation = dynamic_cast<const tensorflow::EagerOperation*>(&abstract);
  const tensorflow::OpDef* op = operation ? operation->OpDef() : nullptr;
  if (!op) return;
  const int next = fields::next_argument(*operation);
  if (next >= op->input_arg_size()) fail(TFRAW_ERROR_VALUE, op->name() + " takes no further input");
  const auto& argument = op->input_arg(next);
  require(count > 0 || argument.number_attr().empty() || argument.type_attr().empty(), "an empty list has no dtype to infer");
}

inline void require_room_for(TFE_Op* operation, size_t count) {
  require_room_for(*tensorflow::unwrap(TFRAW_NOT_NULL(operation, "op")), count);
}

inline void require_made_empty(const tensorflow::LocalTensorHandleData& data) {
  require(fields::readiness(data).index() != 0, "this handle was made with its tensor, so it cannot be given another");
}

// A device with no mirror gives a Status.
inline void require_made_empty(const tensorflow::TensorHandle& handle, const tensorflow::Device* device) {
  if (device == handle.device()) {
    const auto* data = std::get_if<tensorflow::LocalTensorHandleData>(&fields::handle_data(handle));
    require(data, "only a local handle can be given a tensor");
    return require_made_empty(*data);
  }
  std::lock_guard<tensorflow::mutex> lock(fields::handle_mutex(handle));
  const auto& mirrors = fields::handle_mirrors(handle);
  if (const auto mirror = mirrors.find(device); mirror != mirrors.end()) require_made_empty(mirror->second);
}

}  // namespace tfraw::eager
#endif
