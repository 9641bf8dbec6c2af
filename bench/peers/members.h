// The objects that every peer's calls are made on.
#pragma once

#include "tensorflow/core/framework/function.h"
#include "tensorflow/core/framework/node_def.pb.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/tensor.h"

namespace bench {

using tensorflow::FunctionLibraryDefinition;
using tensorflow::NodeDef;
using tensorflow::Tensor;
using tensorflow::TensorShape;
using Params = tensorflow::OpKernelContext::Params;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

inline Params* new_params() { return new Params; }
inline TensorShape* new_shape() { return new TensorShape({2, 3}); }
inline Tensor* new_tensor() { return new Tensor(tensorflow::DT_FLOAT, TensorShape({2, 3})); }

inline FunctionLibraryDefinition* new_library() {
  return new FunctionLibraryDefinition(tensorflow::OpRegistry::Global(), tensorflow::FunctionDefLibrary());
}

inline NodeDef* new_node() {
  auto* node = new NodeDef;
  node->add_input("x");
  return node;
}

}  // namespace bench
