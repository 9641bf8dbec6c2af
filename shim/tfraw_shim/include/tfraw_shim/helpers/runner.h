// Runs one op's kernel in a single call, with no graph and no session.
#pragma once

#include <atomic>
#include <mutex>

#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/platform/denormal.h"
#include "tensorflow/core/util/tensor_slice_reader_cache.h"
#include "tfraw_shim/guards/forks.h"
#include "tfraw_shim/helpers/runner_host.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::runner {
namespace detail {

using namespace tensorflow;
using runner_host::Host;
using Inputs = gtl::InlinedVector<Tensor, 4>;
using Signature = gtl::InlinedVector<int, 8>;  // The type of each tensor, then the length of each list.

constexpr int kMostOutputs = 1'000'000;  // TensorFlow would spend minutes and gigabytes on a mistyped count.

// The kernel for one signature.
struct Instance {
  Signature signature;
  std::unique_ptr<OpKernel> kernel;
  std::vector<AllocatorAttributes> output_attributes;
  const Instance* next;
};

[[noreturn]] inline void refuse(const OpDef& op, const std::string& problem, int code = error::INVALID_ARGUMENT) {
  fail_with_code(code, op.name() + " " + problem);
}

inline bool is_list(const OpDef::ArgDef& arg) { return !arg.number_attr().empty() || !arg.type_list_attr().empty(); }

// Adds the attributes that follow from the inputs, and checks the inputs against those that were given.
inline NodeDef complete(NodeDef node, const OpDef& op, const Inputs& inputs, const std::vector<int>& lengths) {
  auto& attrs = *node.mutable_attr();
  size_t next_input = 0, next_length = 0;
  for (const OpDef::ArgDef& arg : op.input_arg()) {
    if (is_list(arg) && next_length == lengths.size()) refuse(op, "takes a list for its input " + arg.name());
    const int count = is_list(arg) ? lengths[next_length++] : 1;
    if (count < 0 || next_input + count > inputs.size()) refuse(op, "lacks its input " + arg.name());
    const Tensor* tensors = inputs.data() + next_input;
    next_input += count;
    for (int i = 0; i < count; ++i) node.add_input(arg.name());

    if (!arg.number_attr().empty()) {
      if (!attrs.count(arg.number_attr())) attrs[arg.number_attr()].set_i(count);
      const long long wanted = attrs[arg.number_attr()].i();
      if (wanted != count) refuse(op, strings::StrCat("takes ", wanted, " tensors for ", arg.name(), ", not ", count));
    }
    if (!arg.type_attr().empty() && count > 0 && !attrs.count(arg.type_attr())) {
      attrs[arg.type_attr()].set_type(tensors[0].dtype());
    }
    if (!arg.type_list_attr().empty() && !attrs.count(arg.type_list_attr())) {
      auto* types = attrs[arg.type_list_attr()].mutable_list();
      for (int i = 0; i < count; ++i) types->add_type(tensors[i].dtype());
    }
  }
  if (next_input != inputs.size() || next_length != lengths.size()) refuse(op, "was given too many inputs");
  AddDefaultsToNodeDef(op, &node);
  return node;
}

inline std::unique_ptr<OpKernel> make_kernel(const NodeDef& node, const OpDef& op, const Inputs& inputs) {
  auto kernel = Host::get().make_kernel(node);
  for (int i = 0; i < kernel->num_inputs(); ++i) {
    if (kernel->input_type(i) == inputs[i].dtype()) continue;
    refuse(op, strings::StrCat("takes ", DataTypeString(kernel->input_type(i)), " for its input ", node.input(i),
                               ", not ", DataTypeString(inputs[i].dtype())));
  }
  return kernel;
}

// Params held a pointer to the vector before it held a span.
template <class Field, class Values>
void point_to(Field& field, const Values& values) {
  if constexpr (std::is_pointer_v<Field>) {
    field = &values;
  } else {
    field = values;
  }
}

// What only stateful kernels use, and is too slow to make for the others.
struct Step {
  static long long next_id() {
    static std::atomic<long long> last{0};
    return ++last;
  }

  const long long id = next_id();
  ScopedStepContainer container{id, [](const std::string& name) {
                                  Host::get().device->resource_manager()->Cleanup(name).IgnoreError();
                                }};
  checkpoint::TensorSliceReaderCacheWrapper slice_readers;
};

}  // namespace detail

// One op with its attributes. It makes a CPU kernel for each combination of input types, once. Any thread may call it.
class KernelRunner {
 public:
  // `node` needs no inputs, and none of the type and count attributes that follow from them.
  explicit KernelRunner(const tensorflow::NodeDef& node) : node_(node) {
    require_ok(tensorflow::OpRegistry::Global()->LookUpOpDef(node.op(), &op_));
    node_.clear_input();
    constexpr int kUnimplemented = tensorflow::error::UNIMPLEMENTED;
    for (const auto& arg : op_->input_arg()) {
      if (arg.is_ref()) detail::refuse(*op_, "takes a reference, which only a graph can give it", kUnimplemented);
    }
    for (const auto& arg : op_->output_arg()) {
      const auto count = node_.attr().find(arg.number_attr());
      if (count != node_.attr().end() && count->second.i() > detail::kMostOutputs) {
        detail::refuse(*op_, "cannot have more than " + std::to_string(detail::kMostOutputs) + " outputs in a list");
      }
    }
    for (const auto& attr : op_->attr()) {
      const bool is_function = attr.type() == "func" || attr.type() == "list(func)";
      if (is_function) detail::refuse(*op_, "calls a function, so it needs a graph", kUnimplemented);
    }
    // State must not share the caller's memory, and the Inplace ops write to theirs on purpose.
    copies_inputs_ = op_->is_stateful() || op_->name().rfind("Inplace", 0) == 0;
  }
  KernelRunner(const KernelRunner&) = delete;
  ~KernelRunner() {
    for (const detail::Instance* instance = instances_; instance;) delete std::exchange(instance, instance->next);
  }

  // `inputs` has the tensors of list inputs in line, and `lengths` says how many each list has.
  std::vector<tensorflow::Tensor> Run(const std::vector<tensorflow::Tensor>& inputs,
                                      const std::vector<int>& lengths) const {
    detail::Inputs references(inputs.begin(), inputs.end());
    std::vector<tensorflow::Tensor> outputs;
    compute(references, lengths, [&](tensorflow::Tensor&& output) { outputs.push_back(std::move(output)); });
    return outputs;
  }

  // For an op with one input and one output.
  tensorflow::Tensor RunUnary(const tensorflow::Tensor& a) const { return only_output(a); }
  // For an op with two inputs and one output.
  tensorflow::Tensor RunBinary(const tensorflow::Tensor& a, const tensorflow::Tensor& b) const {
    return only_output(a, b);
  }
  // For an op with three inputs and one output.
  tensorflow::Tensor RunTernary(const tensorflow::Tensor& a, const tensorflow::Tensor& b,
                                const tensorflow::Tensor& c) const {
    return only_output(a, b, c);
  }

 private:
  template <class... Tensors>
  tensorflow::Tensor only_output(const Tensors&... inputs) const {
    require(op_->output_arg_size() == 1 && !detail::is_list(op_->output_arg(0)), "this op needs Run, for its outputs");
    detail::Inputs references;
    (references.push_back(inputs), ...);
    tensorflow::Tensor result;
    compute(references, {}, [&](tensorflow::Tensor&& output) { result = std::move(output); });
    return result;
  }

  const detail::Instance* find(const detail::Signature& signature) const {
    const detail::Instance* instance = instances_.load(std::memory_order_acquire);
    while (instance && instance->signature != signature) instance = instance->next;
    return instance;
  }

  const detail::Instance& instance_for(const detail::Inputs& inputs, const std::vector<int>& lengths) const {
    detail::Signature signature;
    for (const tensorflow::Tensor& input : inputs) signature.push_back(input.dtype());
    for (int length : lengths) signature.push_back(~length);
    if (const detail::Instance* found = find(signature)) return *found;

    std::lock_guard<std::recursive_mutex> lock(making_);
    if (const detail::Instance* found = find(signature)) return *found;
    auto kernel = detail::make_kernel(detail::complete(node_, *op_, inputs, lengths), *op_, inputs);
    std::vector<tensorflow::AllocatorAttributes> attributes(kernel->num_outputs());
    return *(instances_ = new detail::Instance{signature, std::move(kernel), std::move(attributes), instances_});
  }

  // `inputs` are second references to the caller's buffers, which is what stops a kernel from overwriting them.
  template <class Receive>
  void compute(detail::Inputs& inputs, const std::vector<int>& lengths, Receive receive) const {
    forks::require_threads();
    const detail::Instance& instance = instance_for(inputs, lengths);
    tensorflow::gtl::InlinedVector<tensorflow::TensorValue, 4> values;
    for (tensorflow::Tensor& input : inputs) {
      require(input.IsInitialized(), "an input has no memory");
      const bool is_handle = input.dtype() == tensorflow::DT_VARIANT || input.dtype() == tensorflow::DT_RESOURCE;
      if (!input.IsAligned() || (copies_inputs_ && !is_handle)) input = tensors::deep_copy(input);
      values.emplace_back(&input);
    }

    detail::Host& host = detail::Host::get();
    tensorflow::OpKernelContext::Params params;
    params.device = host.device;
    params.op_kernel = instance.kernel.get();
    params.output_attr_array = instance.output_attributes.data();
    params.resource_manager = host.device->resource_manager();
    params.function_library = host.functions;
    params.runner = &host.run_inline;
    params.cancellation_manager = &cancellation_;
    params.frame_iter = tensorflow::FrameAndIter(0, 0);
    detail::point_to(params.inputs, values);
    std::unique_ptr<detail::Step> step;
    if (op_->is_stateful()) {
      step = std::make_unique<detail::Step>();
      params.step_id = step->id;
      params.step_container = &step->container;
      params.slice_reader_cache = &step->slice_readers;
    }

    tensorflow::OpKernelContext context(&params);
    {
      tensorflow::port::ScopedFlushDenormal as_in_a_session;
      instance.kernel->Compute(&context);
    }
    require_ok(context.status());
    for (int i = 0; i < context.num_outputs(); ++i) receive(take_output(context, i));
  }

  tensorflow::Tensor take_output(tensorflow::OpKernelContext& context, int index) const {
    const tensorflow::TensorValue value = context.release_output(index);
    if (value.is_ref()) return *value.tensor;
    const std::unique_ptr<tensorflow::Tensor> output(value.tensor);
    if (output) return std::move(*output);
    if (op_->name() == "Switch") return tensorflow::Tensor();  // The branch that is not taken.
    detail::refuse(*op_, "did not set its output " + std::to_string(index), tensorflow::error::INTERNAL);
  }

  tensorflow::NodeDef node_;
  const tensorflow::OpDef* op_ = nullptr;
  bool copies_inputs_;
  mutable tensorflow::CancellationManager cancellation_;
  mutable std::recursive_mutex making_;
  mutable std::atomic<const detail::Instance*> instances_{nullptr};  // It only grows, so reading needs no lock.
};

}  // namespace tfraw::runner
