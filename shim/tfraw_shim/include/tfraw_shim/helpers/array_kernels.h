// A kernel's inputs and outputs in few calls. For a kernel on small arrays, the calls are what costs.
#pragma once

#include "tensorflow/core/framework/op_kernel.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::array_kernels {

using namespace tensorflow;

inline const Tensor& input(const OpKernelContext& context, int index) {
  require_index(index, context.num_inputs());
  require(context.has_input(index) && !context.input_is_ref(index), "this input is missing, or is a reference");
  return const_cast<OpKernelContext&>(context).input(index);
}

// As int64 values, for each input: its type, its rank, and its dimensions.
inline std::string describe_inputs(const OpKernelContext& context) {
  std::string layout;
  const auto add = [&layout](int64_t number) { tensors::append_number(layout, number); };
  for (int index = 0; index < context.num_inputs(); ++index) {
    const Tensor& tensor = input(context, index);
    require(tensor.IsInitialized(), "an input has no data");
    add(tensor.dtype());
    add(tensor.dims());
    for (int d = 0; d < tensor.dims(); ++d) add(tensor.dim_size(d));
  }
  return layout;
}

inline uint64_t input_address(const OpKernelContext& context, int index) {
  return reinterpret_cast<uintptr_t>(input(context, index).tensor_data().data());
}

// `dims` holds one int64 for each dimension.
inline void set_output(OpKernelContext& context, int index, StringPiece dims, StringPiece data) {
  require_index(index, context.num_outputs());
  const DataType type = context.expected_output_dtype(index);
  require(DataTypeCanUseMemcpy(type), "this output does not hold plain numbers");
  require(!context.mutable_output(index), "this output is already set");
  require(dims.size() % sizeof(int64_t) == 0, "dims must hold whole int64 values");

  const TensorShape shape = sizes::shape_of(reinterpret_cast<const int64_t*>(dims.data()), dims.size() / sizeof(int64_t));
  const size_t item_size = DataTypeSize(type);
  require(data.size() % item_size == 0 && data.size() / item_size == static_cast<size_t>(shape.num_elements()),
          "the data does not have the size of the shape");

  Tensor* output = nullptr;
  require_ok(context.allocate_output(index, shape, &output));
  if (!data.empty()) std::memcpy(const_cast<char*>(output->tensor_data().data()), data.data(), data.size());
}

}  // namespace tfraw::array_kernels
