// Guards and releases for TensorFlow's C API.
#pragma once

#if __has_include("tensorflow/c/c_api_internal.h")
#include <dlfcn.h>

#include <map>

#include "tensorflow/c/c_api_internal.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/env.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tensor_internal.h"
#include "tensorflow/core/framework/op_def_util.h"
#include "tfraw_shim/guards/arguments.h"
#include "tfraw_shim/guards/builders.h"
#include "tfraw_shim/guards/globals.h"
#include "tfraw_shim/guards/nodes.h"
#include "tfraw_shim/guards/outputs.h"
#include "tfraw_shim/guards/sizes.h"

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

// TensorFlow's own deallocator is only for the data that it came with. One that the caller has set stays.
inline void drop_own_data(TF_Buffer& buffer) {
  Dl_info origin;
  if (!buffer.data_deallocator || !dladdr(reinterpret_cast<void*>(buffer.data_deallocator), &origin)) return;
  const char* slash = std::strrchr(origin.dli_fname, '/');
  if (!std::strstr(slash ? slash : origin.dli_fname, "tensorflow")) return;
  buffer = {};  // Copies of the buffer may point to the old data, so that is never freed.
}

inline std::string contents(const void* data, size_t size) { return std::string(text_at(static_cast<const char*>(data), size), size); }

inline std::string take_text(char* from_malloc) {
  const std::unique_ptr<char, void (*)(void*)> owned(from_malloc, std::free);
  require(from_malloc, "TensorFlow gave no text", TFRAW_ERROR_EXCEPTION);
  return from_malloc;
}

inline void require_shape(const int64_t* dims, int count) {
  require_array(dims, count);
  sizes::shape_of(dims, count);
}

inline const tensorflow::Tensor& tensor_in(const TF_Tensor* tensor) {
  return tensorflow::TensorFromInterface(TFRAW_NOT_NULL(tensor, "tensor")->tensor);
}

// A tensor without elements may have no buffer to ask for its size or its address.
inline bool has_buffer(const TF_Tensor* tensor) { return tensorflow::DMAHelper::buffer(&tensor_in(tensor)); }

// The registry would end the process on an op that is invalid or exists already.
inline void register_op(TF_OpDefinitionBuilder* builder, TF_Status* status) {
  tensorflow::OpRegistrationData made;
  const tensorflow::OpRegistrationData* known;
  tensorflow::Status outcome = reinterpret_cast<tensorflow::OpDefBuilder*>(TFRAW_NOT_NULL(builder, "builder"))->Finalize(&made);
  if (outcome.ok()) outcome = tensorflow::ValidateOpDef(made.op_def);
  if (outcome.ok() && tensorflow::OpRegistry::Global()->LookUp(made.op_def.name(), &known).ok()) {
    outcome = tensorflow::errors::AlreadyExists("an op named ", made.op_def.name(), " is already registered");
  }
  if (outcome.ok()) return TF_RegisterOpDefinition(builder, status);
  TF_DeleteOpDefinitionBuilder(builder);
  TF_SetStatus(status, static_cast<TF_Code>(outcome.code()), message_of(outcome, 0).c_str());
}

// TensorFlow would leave the memory as it finds it, and take that for strings, variants or handles.
inline TF_Tensor* blank_tensor(TF_DataType dtype, const int64_t* dims, int count, size_t size) {
  const auto type = static_cast<tensorflow::DataType>(dtype);
  const tensorflow::TensorShape shape = sizes::shape_of(dims, count);
  if (tensorflow::DataTypeCanUseMemcpy(type)) {
    outputs::require_bytes(type, shape, size);
    TF_Tensor* tensor = TF_AllocateTensor(dtype, dims, count, size);
    if (tensor && size) std::memset(TF_TensorData(tensor), 0, size);
    return tensor;
  }
  tensorflow::Tensor objects = tensors::allocated(type, shape);
  const tensorflow::TensorBuffer* buffer = tensorflow::DMAHelper::buffer(&objects);
  require(size <= (buffer ? buffer->size() : 0), "the elements of this dtype are objects, and `len` is more than they take");
  return new TF_Tensor{new tensorflow::TensorInterface(std::move(objects))};
}

inline TF_Tensor* new_tensor(TF_DataType dtype, const int64_t* dims, int count, void* data, size_t size,
                             void (*deallocator)(void*, size_t, void*), void* argument) {
  outputs::require_bytes(static_cast<tensorflow::DataType>(dtype), sizes::shape_of(dims, count), size);
  if (deallocator) return TF_NewTensor(dtype, dims, count, data, size, deallocator, argument);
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

// A copy of a TF_WhileParams shares its graphs and arrays, which only one of the two may finish or abort. So this says
// of each loop that has a copy whether it has ended.
struct CopiedLoops : std::map<const TF_Graph*, bool> {
  static void forget(const TF_WhileParams& loop) { globals::Locked<CopiedLoops>()->erase(loop.cond_graph); }

  static void add(const TF_WhileParams& loop) {
    if (loop.cond_graph) globals::Locked<CopiedLoops>()->emplace(loop.cond_graph, false);
  }

  static void end(const TF_WhileParams* loop) {
    const globals::Locked<CopiedLoops> loops;
    const auto entry = loops->find(TFRAW_NOT_NULL(loop, "params")->cond_graph);
    require(entry == loops->cend() || !std::exchange(entry->second, true), "a copy of this loop has ended it already");
  }
};

// Mistakes in a TF_Output or a TF_Input that some functions report in a TF_Status.
enum Mistake {
  kNull = 1,
  kOtherGraph = 2,
  kUnknownName = 4,  // It is of another graph, and none of this graph has its name. This covers a TF_Operation too.
  kHighIndex = 8,
  kNegativeIndex = 16,
  kIndex = kHighIndex | kNegativeIndex,
};

// Checks the operations among a function's arguments, against the graph of an earlier argument if there is one.
class Operands {
 public:
  void leave_to_status(int mistakes) { reported_ = mistakes; }

  template <class... Arguments>
  void check_all(const Arguments&... arguments) {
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
    if (!builders::has_op(description->node_builder)) reported_ = 0;  // The message would read the OpDef.
  }

  void check(const TF_Operation* operation) {
    require_set(operation);
    if (graph_ && !is_unknown(operation->node)) nodes::require_in(graph_->graph, &operation->node);
  }
  void check(TF_Operation* operation) { check(static_cast<const TF_Operation*>(operation)); }

  void check(const TF_Output& output) { check_end(output.oper, output.index, &tensorflow::Node::num_outputs); }
  void check(const TF_Input& input) { check_end(input.oper, input.index, &tensorflow::Node::num_inputs); }

  template <class Count>
  void check_end(const TF_Operation* operation, int index, Count count) {
    if (!operation && reported_ & kNull) return;
    require_set(operation);
    if (!(reported_ & kOtherGraph)) check(operation);
    if (!(reported_ & (index < 0 ? kNegativeIndex : kHighIndex))) require_index(index, (operation->node.*count)());
  }

  static void require_set(const TF_Operation* operation) {
    require(operation, "an operation is null: set `oper` in every TF_Output and TF_Input");
  }

  bool is_unknown(const tensorflow::Node& node) const {
    if (!(reported_ & kUnknownName) || fields::node_graph(node) == &graph_->graph) return false;
    return !TF_GraphOperationByName(const_cast<TF_Graph*>(graph_), node.name().c_str());
  }

  int reported_ = 0;
  const TF_Graph* graph_ = nullptr;
};

}  // namespace tfraw::c_api
#endif
