// Runs one op's kernel, or one function, in a single call, with no graph and no session.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/platform/denormal.h"
#include "tensorflow/core/util/tensor_slice_reader_cache.h"
#include "tfraw_shim/guards/forks.h"
#include "tfraw_shim/helpers/compiled.h"
#include "tfraw_shim/helpers/runner_functions.h"
#include "tfraw_shim/helpers/runner_inputs.h"
#include "tfraw_shim/helpers/runner_pace.h"
#include "tfraw_shim/helpers/runner_waits.h"

#ifdef TFRAW_RUNS_FUNCTIONS
#include "tsl/profiler/lib/traceme.h"
#endif

namespace tfraw::runner {
namespace detail {

using namespace tensorflow;
using runner_host::Host;
using runner_inputs::Lengths;
using Inputs = runner_inputs::Tensors;
using Signature = gtl::InlinedVector<int, 8>;  // The type of each tensor, the length of each list, and a version.

struct Exchanging;

constexpr int kMostOutputs = 1'000'000;  // TensorFlow would spend minutes and gigabytes on a mistyped count.

// The kernel for one signature.
struct Instance {
  Signature signature;
  std::unique_ptr<OpKernel> kernel;
  std::vector<AllocatorAttributes> output_attributes;
  bool copies_inputs, may_wait;
  std::unique_ptr<runner_waits::StagingWatch> staging;  // Null for most ops.
  const Instance* next;
};

[[noreturn]] inline void refuse(const OpDef& op, const std::string& problem, int code = error::INVALID_ARGUMENT) {
  fail_with_code(code, op.name() + " " + problem);
}

inline bool is_list(const OpDef::ArgDef& arg) { return !arg.number_attr().empty() || !arg.type_list_attr().empty(); }

// Adds the attributes that follow from the inputs, and checks the inputs against those that were given.
inline NodeDef complete(NodeDef node, const OpDef& op, const Inputs& inputs, const Lengths& lengths) {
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

inline std::unique_ptr<OpKernel> make_kernel(FunctionLibraryRuntime& functions, const NodeDef& node, const OpDef& op,
                                             const Inputs& inputs) {
  auto kernel = runner_host::make_kernel(functions, node);
  for (int i = 0; i < kernel->num_inputs(); ++i) {
    if (kernel->input_type(i) == inputs[i].dtype()) continue;
    refuse(op, strings::StrCat("takes ", DataTypeString(kernel->input_type(i)), " for its input ", node.input(i),
                               ", not ", DataTypeString(inputs[i].dtype())));
  }
  return kernel;
}

// Whether its elements are data that something else can read or write too. Nothing can write into a variant.
inline bool is_shared(Tensor& tensor) {
  TensorBuffer* buffer = DMAHelper::buffer(&tensor);
  if (!buffer || tensor.dtype() == DT_VARIANT || tensor.dtype() == DT_RESOURCE) return false;
  return !(buffer->RefCountIsOne() && buffer->OwnsMemory() && buffer->root_buffer()->RefCountIsOne());
}

// A tensor list, an optional or a dataset holds the tensors that it was made of.
inline bool gives_container(const OpKernel& kernel) {
  const DataTypeVector& types = kernel.output_types();
  return std::any_of(types.begin(), types.end(), [](DataType type) { return type == DT_VARIANT || type == DT_RESOURCE; });
}

// These ops take the empty name for a name, so all their resources that have none would be one.
inline void make_anonymous_if_unnamed(NodeDef& node) {
  const std::string& op = node.op();
  if (op != "VarHandleOp" && op != "SummaryWriter" && op.find("ResourceHandleOp") == op.npos) return;
  AttrValue& name = (*node.mutable_attr())["shared_name"];
  if (name.s().empty()) name.set_s(ResourceHandle::ANONYMOUS_NAME);
}

// What only stateful kernels and functions use, and is too slow to make for the others.
struct Step {
  explicit Step(ResourceMgr* resources)
      : container(id, [resources](const std::string& name) { resources->Cleanup(name).IgnoreError(); }) {}

  static long long next_id() {
    static std::atomic<long long> last{0};
    return ++last;
  }

  const long long id = next_id();
  ScopedStepContainer container;
  CancellationManager cancellation;  // A function that fails cancels it.
  checkpoint::TensorSliceReaderCacheWrapper slice_readers;
};

// All that a running kernel points to.
struct Call {
  Inputs inputs;  // Second references to the caller's buffers, which is what stops a kernel from overwriting them.
  gtl::InlinedVector<TensorValue, 4> handed;
  OpKernelContext::Params params;
  std::unique_ptr<Step> step;
  std::optional<OpKernelContext> context;
};

// Some ops name their state after their node. In a container of its own, it can go when the runner does.
inline bool give_own_container(NodeDef& node, const OpDef& op) {
  auto& attrs = *node.mutable_attr();
  const auto is_unset = [&](const char* name) { return !attrs.count(name) || attrs.at(name).s().empty(); };
  const bool is_staging = op.name().find("Stage") != std::string::npos && FindAttr("memory_limit", op);
  if (!is_staging || !is_unset("container") || !is_unset("shared_name")) return false;
  static std::atomic<long long> count{0};
  return attrs["container"].set_s("tfraw-runner-" + std::to_string(++count)), true;
}

}  // namespace detail

// One op or function with its attributes. It makes a CPU kernel for each combination of input types, once. Any thread may call it.
class KernelRunner {
 public:
  // `node` needs no inputs, and none of the type and count attributes that follow from them.
  explicit KernelRunner(const tensorflow::NodeDef& node) : KernelRunner(node, {}, {}, nullptr) {}

  // `library` has the functions that the attributes name, or the function that is the node's op. `captured` follow the
  // inputs of each call. Functions run on the CPU among `devices`, or if that is null on the one that all runners share.
  KernelRunner(const tensorflow::NodeDef& node, const tensorflow::FunctionDefLibrary& library,
               const std::vector<tensorflow::Tensor>& captured, const tensorflow::DeviceMgr* devices)
      : node_(node), captured_(captured) {
    const bool is_op = tensorflow::OpRegistry::Global()->LookUpOpDef(node.op(), &op_).ok();
    if (is_op ? runner_functions::has_function_attr(*op_) : library.function_size() > 0) {
      forks::require_threads();
      devices = devices ? runner_host::checking_twins(*devices) : detail::Host::get().functions->device_mgr();
      runtime_ = std::make_unique<runner_functions::Runtime>(runner_waits::wrapped(library), devices, node_);
      require_ok(runtime_->library.LookUpOpDef(node.op(), &op_));
      function_ = runtime_->library.Find(node.op());
      if (function_) shapes_ = runner_functions::traced_shapes(*function_);
    } else {
      require_ok(tensorflow::OpRegistry::Global()->LookUpOpDef(node.op(), &op_));
    }
    watch_.add(node.op());
    watch_.add(library);
    if (runtime_) watch_.add_graph_passes();
    node_.clear_input();
    detail::make_anonymous_if_unnamed(node_);
    has_own_container_ = detail::give_own_container(node_, *op_);
    typing_ = runner_inputs::Typing(*op_, node_);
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
    // State must not share the caller's memory, and the Inplace ops write to theirs on purpose.
    copies_inputs_ = (!function_ && op_traits::may_keep_inputs(*op_)) || runner_functions::may_keep_inputs(library);
    waits_ = runner_waits::Profile(function_ ? "" : op_->name(), library);
  }
  KernelRunner(const KernelRunner&) = delete;
  ~KernelRunner() {
    // It could wait for a thread that a fork has lost, or an interrupted call may still be running.
    if ((runtime_ && forks::threads_are_lost()) || in_use_.use_count() > 1) {
      static_cast<void>(runtime_.release());
      return;
    }
    for (const detail::Instance* instance = instances_; instance;) delete std::exchange(instance, instance->next);
    if (has_own_container_) functions().device()->resource_manager()->Cleanup(node_.attr().at("container").s()).IgnoreError();
  }

  // `inputs` has the tensors of list inputs in line, and `lengths` says how many each list has.
  std::vector<tensorflow::Tensor> Run(const std::vector<tensorflow::Tensor>& inputs,
                                      const std::vector<int>& lengths) const {
    std::vector<tensorflow::Tensor> outputs;
    for (auto& output : compute({inputs.begin(), inputs.end()}, {lengths.begin(), lengths.end()})) {
      outputs.push_back(std::move(*output));
    }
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
  friend struct detail::Exchanging;

  template <class... Tensors>
  tensorflow::Tensor only_output(const Tensors&... inputs) const {
    require(op_->output_arg_size() == 1 && !detail::is_list(op_->output_arg(0)), "this op needs Run, for its outputs");
    detail::Inputs references;
    (references.push_back(inputs), ...);
    return std::move(*compute(std::move(references), {})[0]);
  }

  tensorflow::FunctionLibraryRuntime& functions() const {
    return runtime_ ? *runtime_->on_cpu : *detail::Host::get().functions;
  }

  void require_traced_shapes(const detail::Inputs& inputs) const {
    for (size_t i = 0; i < shapes_.size(); ++i) {
      const tensorflow::PartialTensorShape& wanted = shapes_[i];
      bool fits = wanted.unknown_rank() || wanted.dims() == inputs[i].dims();
      for (int d = 0; fits && d < wanted.dims(); ++d) {
        fits = wanted.dim_size(d) < 0 || wanted.dim_size(d) == inputs[i].dim_size(d);
      }
      if (fits) continue;
      detail::refuse(*op_, "takes the shape " + wanted.DebugString() + " for its input " + op_->input_arg(i).name() +
                               ", not " + inputs[i].shape().DebugString());
    }
  }

  const detail::Instance* find(const detail::Signature& signature) const {
    const detail::Instance* instance = instances_.load(std::memory_order_acquire);
    while (instance && instance->signature != signature) instance = instance->next;
    return instance;
  }

  const detail::Instance& instance_for(const detail::Inputs& inputs, const detail::Lengths& lengths) const {
    detail::Signature signature;
    for (const tensorflow::Tensor& input : inputs) signature.push_back(input.dtype());
    for (int length : lengths) signature.push_back(~length);
    signature.push_back(watch_.version());
    if (const detail::Instance* found = find(signature)) return *found;

    std::lock_guard<std::recursive_mutex> lock(making_);
    if (const detail::Instance* found = find(signature)) return *found;
    tensorflow::NodeDef node = detail::complete(node_, *op_, inputs, lengths);
#ifdef TFRAW_RUNS_FUNCTIONS
    if (runtime_ && signature.back() != 0) compiled::forget(*functions().device_mgr());
#endif
    auto staging = runner_waits::StagingWatch::of(functions(), node);
    if (function_) node = runtime_->partitioned_call(node, *function_);
    if (runtime_) runtime_->apply_graph_passes(node);
    runner_waits::wrap(node);
    auto kernel = detail::make_kernel(functions(), node, *op_, inputs);
    std::vector<tensorflow::AllocatorAttributes> attributes(kernel->num_outputs());
    const bool copies_inputs = copies_inputs_ || detail::gives_container(*kernel);
    const bool may_wait = runner_waits::may_wait(*kernel);
    return *(instances_ = new detail::Instance{signature, std::move(kernel), std::move(attributes), copies_inputs, may_wait,
                                               std::move(staging), instances_});
  }

  // Each output has memory of its own. One that has the memory of an input which was made for this call keeps that.
  values::Outputs compute(detail::Inputs&& inputs, const detail::Lengths& lengths) const {
    forks::require_threads();
    inputs.insert(inputs.end(), captured_.begin(), captured_.end());
    const detail::Instance& instance = instance_for(inputs, lengths);
    require_traced_shapes(inputs);
#ifdef TFRAW_RUNS_FUNCTIONS
    tsl::profiler::TraceMe for_the_profiler([&] { return instance.kernel->name() + ":" + instance.kernel->type_string(); });
#endif
    values::Outputs outputs = instance.may_wait ? run_waiting(instance, inputs) : run_at_once(instance, inputs);
    for (auto& output : outputs) {
      if (detail::is_shared(*output)) *output = tensors::deep_copy(*output);
    }
    return outputs;
  }

  values::Outputs run_at_once(const detail::Instance& instance, detail::Inputs& inputs) const {
    detail::Call call;
    prepare(call, instance, inputs);
    tensorflow::port::ScopedFlushDenormal as_in_a_session;
    if (call.params.device == detail::Host::get().device) {
      detail::Host::get().device->run(*instance.kernel, *call.context);
    } else {
      instance.kernel->Compute(&*call.context);
    }
    return take_outputs(call);
  }

  // If the caller is interrupted, the kernel may go on without it.
  values::Outputs run_waiting(const detail::Instance& instance, detail::Inputs& inputs) const {
    struct Outlasting : detail::Call {
      std::shared_ptr<void> runner_in_use;
    };
    const auto call = std::make_shared<Outlasting>();
    call->runner_in_use = in_use_;
    prepare(*call, instance, inputs);
    if (instance.staging) instance.staging->wait(call->params, call->inputs);
    runner_waits::wait_for_batch(call->params, call->inputs);
    const runner_pace::Turn turn(function_ && waits_.may_spread() ? &pace_ : nullptr, call->params);
    // The device sees each op of a function.
    const bool is_checked = call->params.device == detail::Host::get().device && !function_;
    runner_waits::run(waits_, !!instance.staging, call->step->cancellation, [call, is_checked](std::function<void()> done) {
      tensorflow::port::ScopedFlushDenormal as_in_a_session;
      tensorflow::AsyncOpKernel& kernel = *call->params.op_kernel->AsAsync();
      auto keeping_call = [call, done = std::move(done)] { done(); };
      is_checked ? detail::Host::get().device->start(kernel, *call->context, std::move(keeping_call))
                 : kernel.ComputeAsync(&*call->context, std::move(keeping_call));
    });
    call->runner_in_use = nullptr;
    // Another thread may keep `call` a moment longer, and must not be the one to release these.
    const std::unique_ptr<detail::Call, void (*)(detail::Call*)> emptied(call.get(), [](detail::Call* ended) {
      ended->context.reset(), ended->step.reset(), ended->inputs.clear();
    });
    return take_outputs(*call);
  }

  void prepare(detail::Call& call, const detail::Instance& instance, detail::Inputs& inputs) const {
    call.inputs = std::move(inputs);
    inputs.clear();
    const size_t given = call.inputs.size() - captured_.size();
    for (tensorflow::Tensor& input : call.inputs) {
      require(input.IsInitialized(), "an input has no memory");
      const bool must_copy = instance.copies_inputs && call.handed.size() < given && detail::is_shared(input);
      if (must_copy || !input.IsAligned()) input = tensors::deep_copy(input);
      call.handed.emplace_back(&input);
    }

    tensorflow::Device* device = functions().device();
    tensorflow::OpKernelContext::Params& params = call.params;
    params.device = device;
    params.op_kernel = instance.kernel.get();
    params.output_attr_array = instance.output_attributes.data();
    params.resource_manager = device->resource_manager();
    params.function_library = &functions();
    params.runner = &detail::Host::get().run_inline;
#ifdef TFRAW_RUNS_FUNCTIONS
    params.run_all_kernels_inline = runtime_ != nullptr;
#endif
    params.cancellation_manager = &cancellation_;
    params.step_container = &detail::Host::get().endless_step;
    params.frame_iter = tensorflow::FrameAndIter(0, 0);
    runner_inputs::point_to(params.inputs, call.handed);
    if (op_->is_stateful() || runtime_ || instance.may_wait) {
      call.step = std::make_unique<detail::Step>(device->resource_manager());
      if (runtime_ || instance.may_wait) params.cancellation_manager = &call.step->cancellation;
      if (runtime_) params.step_container = &call.step->container;
      params.step_id = call.step->id;
      params.slice_reader_cache = &call.step->slice_readers;
    }
    call.context.emplace(&params);
  }

  values::Outputs take_outputs(detail::Call& call) const {
    require_ok(call.context->status());
    values::Outputs outputs;
    for (int i = 0; i < call.context->num_outputs(); ++i) outputs.emplace_back(take_output(*call.context, i));
    if (call.step && !outputs.empty()) {
      runner_resources::give_to_handle(*call.params.resource_manager, *call.params.op_kernel, *outputs[0]);
    }
    return outputs;
  }

  tensorflow::Tensor* take_output(tensorflow::OpKernelContext& context, int index) const {
    const tensorflow::TensorValue value = context.release_output(index);
    if (value.is_ref()) return new tensorflow::Tensor(*value.tensor);
    if (value.tensor) return value.tensor;
    if (op_->name() == "Switch") return new tensorflow::Tensor();  // The branch that is not taken.
    detail::refuse(*op_, "did not set its output " + std::to_string(index), tensorflow::error::INTERNAL);
  }

  tensorflow::NodeDef node_;
  const std::vector<tensorflow::Tensor> captured_;
  std::unique_ptr<runner_functions::Runtime> runtime_;  // Null for an op that calls no function.
  const tensorflow::FunctionDef* function_ = nullptr;   // If the node's op is one.
  std::vector<tensorflow::PartialTensorShape> shapes_;
  const tensorflow::OpDef* op_ = nullptr;
  runner_inputs::Typing typing_;
  rewrites::Watch watch_;
  runner_waits::Profile waits_;
  mutable runner_pace::Pace pace_;
  bool copies_inputs_, has_own_container_;
  const std::shared_ptr<void> in_use_ = std::make_shared<char>();  // Each call that may wait has a copy.
  mutable tensorflow::CancellationManager cancellation_;
  mutable std::recursive_mutex making_;
  mutable std::atomic<const detail::Instance*> instances_{nullptr};  // It only grows, so reading needs no lock.
};

// Apart from the class, so that it is not bound as a public member: it trusts the addresses that it is given.
struct detail::Exchanging {
  static bool run(const KernelRunner& runner, tfraw_exchange& exchange, const runner_inputs::Convert* convert) {
    Inputs inputs;
    Lengths lengths;
    if (!runner.typing_.take(exchange, inputs, lengths, convert)) return false;
    values::Outputs outputs = runner.compute(std::move(inputs), lengths);
    return values::hand_over(outputs, exchange), true;
  }
};

}  // namespace tfraw::runner
