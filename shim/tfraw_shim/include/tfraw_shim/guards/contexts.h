// What TensorFlow's executor guarantees a kernel, checked for callers who fill in the context themselves.
#pragma once

#include "tensorflow/core/framework/device_attributes.pb.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/fields.h"
#include "tfraw_shim/guards/forks.h"
#include "tfraw_shim/guards/outputs.h"

namespace tfraw::fields {
TFRAW_EXPOSE(context_outputs, tensorflow::OpKernelContext, outputs_, std::vector<tensorflow::TensorValue>)
TFRAW_EXPOSE(context_params, tensorflow::OpKernelContext, params_, tensorflow::OpKernelContext::Params*)
TFRAW_EXPOSE(inputs_context, tensorflow::OpInputList, ctx_, tensorflow::OpKernelContext*)
TFRAW_EXPOSE(inputs_start, tensorflow::OpInputList, start_, int)
TFRAW_EXPOSE(references_context, tensorflow::OpMutableInputList, ctx_, tensorflow::OpKernelContext*)
TFRAW_EXPOSE(references_start, tensorflow::OpMutableInputList, start_, int)
TFRAW_EXPOSE(outputs_context, tensorflow::OpOutputList, ctx_, tensorflow::OpKernelContext*)
TFRAW_EXPOSE(outputs_start, tensorflow::OpOutputList, start_, int)
#if __has_include("tensorflow/core/framework/node_properties.h")
TFRAW_EXPOSE(context_tracking_state, tensorflow::OpKernelContext, tracking_state_, void*)
#else  // TensorFlow 1 has that state in line.
inline bool context_tracking_state(const tensorflow::OpKernelContext&) { return true; }
#endif
}  // namespace tfraw::fields

namespace tfraw::contexts {

using tensorflow::OpKernel;
using tensorflow::OpKernelContext;
using tensorflow::TensorValue;

inline bool tracks_without_state(const OpKernelContext& context) {
  return context.track_allocations() && !fields::context_tracking_state(context);
}

// A context reads its Params at each call, and they can change in between.
inline void require_usable(const OpKernelContext& context) {
  require(context.device(), "Params.device is not set");
  require(!tracks_without_state(context), "Params.track_allocations was turned on after the context was made");
}

inline void release(OpKernelContext& context) {
  OpKernelContext::Params* params = tracks_without_state(context) ? fields::context_params(context) : nullptr;
  if (params) params->track_allocations = false;
  delete &context;
  if (params) params->track_allocations = true;
}

inline const OpKernel& kernel_of(const OpKernelContext& context) {
  require(fields::context_params(context)->op_kernel, "Params.op_kernel is not set");
  return context.op_kernel();
}

// A pointer to a vector in TensorFlow 1.15, and a span since.
template <class Values>
absl::Span<const TensorValue> span_of(const Values& values) {
  if constexpr (std::is_pointer_v<Values>) {
    return values ? absl::Span<const TensorValue>(*values) : absl::Span<const TensorValue>();
  } else {
    return values;
  }
}

inline void require_inputs(const OpKernel& kernel, absl::Span<const TensorValue> inputs) {
  const auto refuse = [&kernel](int kind, const std::string& what) { fail(kind, kernel.type_string() + " " + what); };
  if (inputs.size() != static_cast<size_t>(kernel.num_inputs())) {
    refuse(TFRAW_ERROR_VALUE, "takes " + std::to_string(kernel.num_inputs()) + " inputs, not " + std::to_string(inputs.size()));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const tensorflow::Tensor* tensor = inputs[i].tensor;
    const tensorflow::DataType wanted = kernel.input_type(i);
    const auto input = [i] { return "input " + std::to_string(i); };
    if (!tensor) refuse(TFRAW_ERROR_VALUE, "has no tensor for " + input());
    if (tensorflow::IsRefType(wanted) != inputs[i].is_ref() ||
        (!inputs[i].is_ref() && tensor->dtype() != wanted)) {
      refuse(TFRAW_ERROR_TYPE, "wants " + tensorflow::DataTypeString(wanted) + " for " + input() + ", not " +
                                   tensorflow::DataTypeString(tensor->dtype()) + (inputs[i].is_ref() ? "_ref" : ""));
    }
    if (inputs[i].is_ref()) {  // A variable has no buffer until its first assignment.
      outputs::require_writable(*tensor);
      continue;
    }
    if (!tensor->IsInitialized()) refuse(TFRAW_ERROR_VALUE, "got a tensor with no buffer for " + input());
    if (!tensor->IsAligned()) refuse(TFRAW_ERROR_VALUE, "got an unaligned " + input() + "; copy it with tensor::DeepCopy");
  }
}

inline void require_inputs_present(const OpKernelContext& context) {
  const OpKernel& kernel = kernel_of(context);
  const auto inputs = span_of(fields::context_params(context)->inputs);
  require(inputs.size() == static_cast<size_t>(kernel.num_inputs()), "Params.inputs does not fit the kernel");
  for (const TensorValue& input : inputs) require(input.tensor, "an element of Params.inputs has no tensor");
}

inline void require_input(const OpKernelContext& context, int index) {
  require_inputs_present(context);
  require_index(index, context.num_inputs());
}

inline void require_input(const OpKernelContext& context, int index, bool is_ref) {
  require_input(context, index);
  require(context.input_is_ref(index) == is_ref, is_ref ? "that input is no reference" : "that input is a reference");
}

inline void require_outputs(const OpKernelContext& context) {
  require(context.num_outputs() == kernel_of(context).num_outputs(), "this context has another number of outputs than its kernel");
  require(fields::context_params(context)->output_attr_array || !context.num_outputs(),
          "Params.output_attr_array is not set: give it AllocatorAttributes.array(kernel.num_outputs())");
}

inline void require_output(const OpKernelContext& context, int index) {
  require_outputs(context);
  require_index(index, context.num_outputs());
}

inline void require_unset(OpKernelContext& context, int index) {
  require_output(context, index);
  require(!tensorflow::IsRefType(context.expected_output_dtype(index)), "that output is a reference");
  require(!context.mutable_output(index), "that output is already set");
}

// A name that is unknown, or a list's, gives a Status.
inline void require_unset_by_name(OpKernelContext& context, tensorflow::StringPiece name) {
  int first, limit;
  if (kernel_of(context).OutputRange(name, &first, &limit).ok() && limit == first + 1) require_unset(context, first);
}

// A list is a range of its context's inputs or outputs, and checks neither that range nor their kind.
inline OpKernelContext& usable(OpKernelContext* context) {
  require_usable(*TFRAW_NOT_NULL(context, "this list's context"));
  return *context;
}

inline void require_element(const tensorflow::OpInputList& list, int i) {
  require_input(usable(fields::inputs_context(list)), fields::inputs_start(list) + i, false);
}

inline void require_element(const tensorflow::OpMutableInputList& list, int i) {
  require_input(usable(fields::references_context(list)), fields::references_start(list) + i, true);
}

inline void require_element(const tensorflow::OpOutputList& list, int i) {
  require_output(usable(fields::outputs_context(list)), fields::outputs_start(list) + i);
}

inline void require_unset(const tensorflow::OpOutputList& list, int i) {
  require_unset(*fields::outputs_context(list), fields::outputs_start(list) + i);
}

// OpOutputList::set_ref does not add the list's start.
inline void require_reference(const tensorflow::OpOutputList& list, int i) {
  require_output(*fields::outputs_context(list), i);
  require(tensorflow::IsRefType(fields::outputs_context(list)->expected_output_dtype(i)), "that output is no reference");
}

template <class Handle>
auto owns_resource(const Handle& handle, int) -> decltype(handle.IsRefCounting()) {
  return handle.IsRefCounting();
}
template <class Handle>
bool owns_resource(const Handle&, long) {
  return false;
}

// A handle of another device gives a Status.
inline void require_manager(const OpKernelContext& context, const tensorflow::ResourceHandle& handle) {
  require(context.resource_manager() || owns_resource(handle, 0) || handle.device() != context.device()->attributes().name(),
          "Params.resource_manager is not set");
}

inline bool uses_resources(const OpKernel& kernel) {
  const auto has_handle = [](const auto& types) {
    return std::find(types.begin(), types.end(), tensorflow::DT_RESOURCE) != types.end();
  };
  return has_handle(kernel.input_types()) || has_handle(kernel.output_types()) || kernel.def().attr().count("container");
}

inline void require_runnable(const OpKernel& kernel, OpKernelContext& context) {
  forks::require_threads();
  require(&kernel_of(context) == &kernel, "Params.op_kernel is another kernel");
  require_inputs(kernel, span_of(fields::context_params(context)->inputs));
  require_outputs(context);
  for (int i = 0; i < context.num_outputs(); ++i) {
    if (!tensorflow::IsRefType(kernel.output_type(i))) require(!context.mutable_output(i), "this context has already run");
  }
  require(context.resource_manager() || !uses_resources(kernel), "this kernel needs Params.resource_manager");
}

inline void require_no_references(const OpKernelContext& context) {
  for (const auto& output : fields::context_outputs(context)) require(!output.is_ref(), "an output is a reference, and would be deleted");
}

// A reference's tensor stays with its owner, so that one is copied.
inline std::unique_ptr<tensorflow::Tensor> take_output(OpKernelContext& context, int index) {
  const auto value = context.release_output(index);
  return std::unique_ptr<tensorflow::Tensor>(value.is_ref() ? new tensorflow::Tensor(*value.tensor) : value.tensor);
}

}  // namespace tfraw::contexts
