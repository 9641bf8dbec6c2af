// Lets an interruption end a KernelRunner's call that waits or loops, and keeps that call from swallowing an item.
#pragma once

#include <unistd.h>

#include <algorithm>

#include "tensorflow/core/framework/cancellation.h"
#include "tfraw_shim/helpers/outlines.h"
#include "tfraw_shim/helpers/runner_host.h"
#include "tfraw_shim/helpers/runner_inputs.h"
#include "tfraw_shim/interruptions.h"

#ifdef TFRAW_HANDS_OFF
#include "tensorflow/core/kernels/queue_base.h"
#endif

namespace tfraw::runner_waits {

using namespace tensorflow;
using op_traits::is_named;

template <class IsReady>
void poll_until(IsReady is_ready) {
  constexpr useconds_t kLongestPause = 1000;
  for (useconds_t pause = 10; !is_ready(); pause = std::min(2 * pause, kLongestPause)) {
    usleep(pause);
    if (pause == kLongestPause && tfraw_is_interrupted()) interruptions::fail();
  }
}

#ifdef TFRAW_HANDS_OFF
// An op that has begun a batch cannot give it back to the queue. So it begins only once the batch is there, or the queue is full.
inline void wait_for_batch(const OpKernelContext::Params& params, const runner_inputs::Tensors& inputs) {
  const std::string_view op = params.op_kernel->type_string();
  if (op != "QueueDequeueManyV2" && op != "QueueDequeueUpToV2") return;
  if (inputs[0].NumElements() != 1 || inputs[1].NumElements() != 1) return;  // The op refuses them.
  const ResourceHandle& handle = resources::only_handle(inputs[0]);
  const bool is_queue = handle.device() == params.device->name() && handle.ValidateType<QueueInterface>().ok();
  const resources::Reference found = is_queue ? runner_resources::reach(*params.resource_manager, handle) : nullptr;
  if (!found) return;
  const auto& queue = static_cast<const QueueBase&>(*found);
  const int count = std::min(inputs[1].unaligned_flat<int32_t>()(0), queue.capacity());
  poll_until([&] { return queue.size() >= count || queue.is_closed() || handoffs::owes_items(*params.resource_manager, handle); });
}

// What an op, and the functions that it calls, may do.
struct Profile {
  Profile() = default;
  Profile(const std::string& op, const FunctionDefLibrary& library) {
    add(op);
    for (const FunctionDef& function : library.function()) {
      for (const NodeDef& node : function.node_def()) add(node.op());
    }
    changes_state &= library.function_size() > 0;
  }

  void add(const std::string& name) {
    const OpRegistrationData* op = OpRegistry::Global()->LookUp(name);
    if (!op) return;
    const handoffs::Role role = handoffs::role_of(name);
    moves_items |= role != handoffs::Role::kNone;
    blocks |= role != handoffs::Role::kNone && is_named(name, {"Stage", "Unstage", "Peek"}) && !is_named(name, {"Size", "Clear"});
    loops |= name == "For" || is_named(name, {"While", "LoopCond"});
    changes_state |= outlines::may_change_state(op->op_def);
    // A dataset would seem to have ended, which a cache may even record, and a queue would drop the batch that it has begun.
    cancels_cleanly &= !is_named(name, {"Dataset", "Iterator", "DequeueMany", "DequeueUpTo", "ReadUpTo"});
  }

  // Whether its ops may run on other threads. What watches over loops and items knows a call by its thread.
  bool may_spread() const { return !moves_items && !loops; }

  bool moves_items = false, loops = false, cancels_cleanly = true;
  bool blocks = false;         // It may wait on the thread that starts it.
  bool changes_state = false;  // In a function, which could be seen half done.
};

inline void wrap(NodeDef& node) {
  if (node.op() == "IteratorGetNext" && !node.attr().count("_kernel")) node.set_op("IteratorGetNextSync");  // Spares a thread.
  handoffs::wrap(node);
}

inline FunctionDefLibrary wrapped(FunctionDefLibrary library) { return handoffs::wrap(library), library; }

// A dataset's other ops are asynchronous only to spare the executor's threads, and are quicker on their caller's.
inline bool may_wait(OpKernel& kernel) {
  const bool is_wrapped = handoffs::role_of(kernel.type_string()) != handoffs::Role::kNone;
  return kernel.AsAsync() && (is_wrapped || !is_named(kernel.type_string(), {"Dataset", "Iterator"}));
}

// Calls `start(done)`, and returns once `done` has run. Fails if the caller is interrupted. `is_ready` says that the
// op does not block this time.
template <class Start>
void run(const Profile& profile, bool is_ready, CancellationManager& cancellation, Start start) {
  constexpr std::chrono::milliseconds kGrace{100};  // A call that ends by itself in this time is not left half done.
  constexpr std::chrono::milliseconds kNoticeable{1};
  const auto ended = std::make_shared<interruptions::Event>();
  const auto items = profile.moves_items ? std::make_shared<handoffs::Run>(profile.changes_state, false) : nullptr;
  const auto began = interruptions::Clock::now();
  bool is_interrupted = false, is_stopping = false, has_given_back = false;
  const auto stop = [&] {
    if (std::exchange(is_stopping, true)) return;
    has_given_back = items && items->abandon();
    if (profile.cancels_cleanly) cancellation.StartCancel();
  };
  const auto begin = [start = std::move(start), ended, items] {
    const handoffs::Run::Entered entered(items.get());
    start([ended] { ended->set(); });
  };

  if (profile.blocks && !is_ready) {
    workers::GrowingPool::global().start([begin] {
      const checks::Catching catching(false);
      begin();
    });
  } else if (profile.loops) {
    auto next_check = began + interruptions::kBetweenChecks;
    const runner_devices::BetweenOps checking([&] {
      if (interruptions::Clock::now() < next_check) return;
      if (is_interrupted) stop();
      is_interrupted = is_interrupted || tfraw_is_interrupted();
      next_check = interruptions::Clock::now() + (is_interrupted ? kGrace : interruptions::kBetweenChecks);
    });
    begin();
  } else {
    begin();
  }

  if (!is_interrupted && ended->wait_unless_interrupted()) {
    // A signal that came meanwhile would raise as soon as the caller is back, and lose the item.
    if (!items || interruptions::Clock::now() - began < kNoticeable || !tfraw_is_interrupted()) return;
  }
  if (!items) ended->wait_for(kGrace);
  stop();
  profile.changes_state && !has_given_back && !profile.blocks ? ended->wait() : void(ended->wait_for(kGrace));
  interruptions::fail();
}
#else
struct Profile {
  Profile() = default;
  Profile(const std::string&, const FunctionDefLibrary&) {}
  bool may_spread() const { return false; }
};
inline void wait_for_batch(const OpKernelContext::Params&, const runner_inputs::Tensors&) {}
inline void wrap(NodeDef&) {}
inline FunctionDefLibrary wrapped(FunctionDefLibrary library) { return library; }
inline bool may_wait(OpKernel&) { return false; }
template <class Start>
void run(const Profile&, bool, CancellationManager&, Start) {}
#endif

// TensorFlow cannot cancel an op on a staging area. So the wait happens before the op, by watching the area's size, and
// the op can stay on its caller's thread.
class StagingWatch {
 public:
  // Null for an op whose wait the size does not tell.
  static std::unique_ptr<StagingWatch> of(FunctionLibraryRuntime& functions, NodeDef node) {
    const std::string op = node.op();
    if (op != "Unstage" && op != "StagePeek" && (op != "Stage" || node.attr().at("memory_limit").i())) return nullptr;
    auto watch = std::make_unique<StagingWatch>();
    watch->op_ = op, watch->capacity_ = node.attr().at("capacity").i();
    node.set_op("StageSize");
    node.clear_input();
    watch->size_ = runner_host::make_kernel(functions, node);
    if (op != "Stage") wrap(node);
    watch->size_with_owed_ = runner_host::make_kernel(functions, node);
    return watch;
  }

  // Returns when the op can run at once. `params` are its own.
  void wait(const OpKernelContext::Params& params, const runner_inputs::Tensors& inputs) const {
    const bool adds = op_ == "Stage", peeks = op_ == "StagePeek";
    if (adds ? !capacity_ : peeks && inputs[0].NumElements() != 1) return;  // The op refuses such an index.
    const int index = peeks ? inputs[0].unaligned_flat<int32_t>()(0) : 0;
    const auto is_ready = [&](OpKernel& kernel) { return adds ? size(kernel, params) < capacity_ : size(kernel, params) > index; };
    if (!is_ready(*size_)) poll_until([&] { return is_ready(*size_with_owed_); });
  }

 private:
  static int size(OpKernel& kernel, const OpKernelContext::Params& those_of_op) {
    const AllocatorAttributes attributes;
    OpKernelContext::Params params;
    params.device = those_of_op.device;
    params.resource_manager = those_of_op.resource_manager;
    params.op_kernel = &kernel;
    params.output_attr_array = &attributes;
    const gtl::InlinedVector<TensorValue, 4> none;
    runner_inputs::point_to(params.inputs, none);
    OpKernelContext context(&params);
    runner_host::Host::get().device->run(kernel, context);
    require_ok(context.status());
    return context.mutable_output(0)->scalar<int32_t>()();
  }

  std::unique_ptr<OpKernel> size_, size_with_owed_;  // The second counts what interrupted calls have taken.
  std::string op_;
  long long capacity_ = 0;
};

}  // namespace tfraw::runner_waits
