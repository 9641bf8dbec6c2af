// Guards and releases for TensorFlow's C API.
#pragma once

#if __has_include("tensorflow/c/c_api_internal.h")
#include "tensorflow/c/c_api_internal.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/env.h"
#include "tfraw_shim/guards/arguments.h"
#include "tfraw_shim/guards/nodes.h"

namespace tfraw::c_api {

using arguments::require_array;

// Calls a function for which nobody can take an error any more.
template <class T>
void finally(void (*function)(T*, TF_Status*), T& object) {
  const std::unique_ptr<TF_Status, void (*)(TF_Status*)> status(TF_NewStatus(), TF_DeleteStatus);
  function(&object, status.get());
}

// A copy of a buffer's fields must not free its data.
inline TF_Buffer without_deallocator(TF_Buffer buffer) { return {buffer.data, buffer.length, nullptr}; }

inline std::string contents(const void* data, size_t size) { return std::string(text_at(static_cast<const char*>(data), size), size); }

inline std::string take_text(char* from_malloc) {
  const std::unique_ptr<char, void (*)(void*)> owned(from_malloc, std::free);
  require(from_malloc, "TensorFlow gave no text", TFRAW_ERROR_EXCEPTION);
  return from_malloc;
}

inline void require_shape(const int64_t* dims, int count) {
  tensorflow::TensorShape shape;
  require(count >= 0, "the number of dimensions must not be negative");
  require_array(dims, count);
  require_ok(tensorflow::TensorShapeUtils::MakeShape(dims, count, &shape));
}

inline TF_Tensor* new_tensor(TF_DataType dtype, const int64_t* dims, int count, void* data, size_t size,
                             void (*deallocator)(void*, size_t, void*), void* argument) {
  if (deallocator) return TF_NewTensor(dtype, dims, count, data, size, deallocator, argument);
  require(TF_DataTypeSize(dtype) > 0, "this dtype cannot be copied from raw memory");
  TF_Tensor* tensor = TF_AllocateTensor(dtype, dims, count, size);
  if (tensor && size) std::memcpy(TF_TensorData(tensor), data, size);
  return tensor;
}

// Finishing deletes a description, but the new operation needs it to keep the graph alive. So its contents move.
inline TF_OperationDescription* hand_over(TF_OperationDescription* description) {
  auto* contents = new TF_OperationDescription(std::move(*description));
  description->graph = nullptr;
  return contents;
}

// Checks the operations among a function's arguments, against the graph of an earlier argument if there is one.
class Operands {
 public:
  template <class... Arguments>
  explicit Operands(const Arguments&... arguments) {
    (check(arguments), ...);
  }

  template <class Item>
  void check_each(const Item* items, int count) {
    require_array(items, count);
    for (int i = 0; i < count; ++i) check(items[i]);
  }

  void check_each(TF_Tensor* const* tensors, int count) {
    require_array(tensors, count);
    for (int i = 0; i < count; ++i) require(tensors[i], "a tensor in the list is null");
  }

 private:
  template <class Other>
  void check(const Other&) {}

  void check(TF_Graph* graph) { graph_ = graph; }
  void check(const TF_Graph* graph) { graph_ = graph; }
  void check(TF_Session* session) { graph_ = TFRAW_NOT_NULL(session, "session")->graph; }

  void check(TF_OperationDescription* description) {
    graph_ = TFRAW_NOT_NULL(description, "desc")->graph;
    require(graph_, "this operation is finished already");
  }

  void check(const TF_Operation* operation) {
    require(operation, "an operation is null: set `oper` in every TF_Output and TF_Input");
    if (graph_) nodes::require_in(graph_->graph, &operation->node);
  }
  void check(TF_Operation* operation) { check(static_cast<const TF_Operation*>(operation)); }

  void check(const TF_Output& output) {
    check(output.oper);
    require_index(output.index, output.oper->node.num_outputs());
  }

  void check(const TF_Input& input) {
    check(input.oper);
    require_index(input.index, input.oper->node.num_inputs());
  }

  const TF_Graph* graph_ = nullptr;
};

}  // namespace tfraw::c_api
#endif
