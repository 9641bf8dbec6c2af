// Keeps a run that nobody waits for any more from swallowing the items of a queue, a staging area or an iterator.
//
// TensorFlow cannot cancel most ops that wait for an item, and loses items when it cancels some others. So these ops
// get a kernel that wraps the stock one. What an abandoned run takes is owed to the next op that asks for the same.
#pragma once

#if __has_include("tensorflow/cc/saved_model/loader.h") && __has_include("tensorflow/cc/framework/scope.h")
#define TFRAW_HANDS_OFF 1

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "tensorflow/core/framework/device.h"
#include "tensorflow/core/framework/graph.pb.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tfraw_shim/guards/contexts.h"
#include "tfraw_shim/helpers/workers.h"

namespace tfraw::handoffs {

using namespace tensorflow;

enum class Role { kNone, kTake, kPut, kSize, kPeek, kClear, kRestart };

inline const std::map<std::string, Role>& roles() {
  static const auto* const known = [] {
    auto* made = new std::map<std::string, Role>;
    const auto add = [made](Role role, std::initializer_list<std::string> ops) {
      for (const std::string& op : ops) {
        for (const std::string& name : {op, op + "V2", "Ordered" + op}) {
          if (OpRegistry::Global()->LookUp(name)) made->emplace(name, role);
        }
      }
    };
    add(Role::kTake, {"Unstage", "MapUnstage", "MapUnstageNoKey", "QueueDequeue", "QueueDequeueMany", "QueueDequeueUpTo",
                      "BarrierTakeMany", "IteratorGetNext", "IteratorGetNextSync", "IteratorGetNextAsOptional",
                      "ReaderRead", "ReaderReadUpTo", "AccumulatorTakeGradient", "SparseAccumulatorTakeGradient",
                      "ResourceAccumulatorTakeGradient"});
    add(Role::kPut, {"Stage", "MapStage", "QueueEnqueue", "QueueEnqueueMany", "BarrierInsertMany"});
    add(Role::kSize, {"StageSize", "MapSize", "QueueSize", "BarrierReadySize"});
    add(Role::kPeek, {"StagePeek", "MapPeek"});
    add(Role::kClear, {"StageClear", "MapClear"});
    add(Role::kRestart, {"MakeIterator", "DeserializeIterator", "ReaderReset", "ReaderRestoreState"});
    return made;
  }();
  return *known;
}

inline Role role_of(const std::string& op) {
  const auto found = roles().find(op);
  return found == roles().end() ? Role::kNone : found->second;
}

// One lock guards all that follows. Nothing waits, and no op ends, while it is held.
inline std::mutex& the_lock() {
  static auto* lock = new std::mutex;
  return *lock;
}
using Locked = std::lock_guard<std::mutex>;

class Run;
struct Call;
using Ending = std::shared_ptr<void>;  // An op ends when the last copy of this goes.

// What one op has taken, or is waiting for.
struct Item {
  std::string op, request;  // Equal requests can stand for each other.
  std::optional<int64_t> key;
  bool has_come = false, is_owed = false;
  Status status;
  std::vector<Tensor> outputs;
  std::shared_ptr<Call> heir;  // A later op that waits for it.
};

// The items that one device owes, by the resource that they came from.
struct Debts : ResourceBase {
  std::string DebugString() const override { return "items that interrupted runs have taken"; }
  std::map<std::string, std::deque<std::shared_ptr<Item>>> items;
};

// One execution of a wrapped op.
struct Call {
  OpKernelContext* context;
  const OpKernel* kernel;
  Role role;
  Debts* debts;
  std::string place;
  std::shared_ptr<Item> item;
  std::shared_ptr<Run> run;  // Null in a run of the raw session.
  Ending ending;
  bool cancels_cleanly = false, is_heir = false;
  std::function<void()> start_over;
  CancellationToken token = CancellationManager::kInvalidToken;

  void owe_first() {
    item->is_owed = true;
    debts->items[place].push_front(item);
  }
};

// One run of a session, or one call of a runner. An op learns whose it is from its thread, so this is a session's pool too.
class Run : public thread::ThreadPoolInterface, public std::enable_shared_from_this<Run> {
 public:
  class Entered {
   public:
    explicit Entered(Run* run) : outer_(std::exchange(current_, run)) {}
    ~Entered() { current_ = outer_; }

   private:
    Run* const outer_;
  };

  static std::shared_ptr<Run> current() { return current_ ? current_->shared_from_this() : nullptr; }

  Run(bool changes_state, bool is_pool) : changes_state_(changes_state), is_pool_(is_pool) {}

  void Schedule(std::function<void()> task) override {
    workers::GrowingPool::global().Schedule([run = shared_from_this(), task = std::move(task)] {
      const Entered entered(run.get());
      task();
    });
  }
  int NumThreads() const override { return workers::GrowingPool::global().NumThreads(); }
  int CurrentThreadId() const override { return -1; }

  // A run that has its items and changes state goes on to use them. Any other stops, gives back what it took, and
  // makes this true.
  bool abandon() {
    cancel_if_harmless();
    std::vector<Ending> ended;
    const Locked lock(the_lock());
    is_abandoned_ = true;
    const bool waits = std::any_of(running_.begin(), running_.end(), [](const auto& call) { return call->role == Role::kTake; });
    if (waits || was_cancelled_ || !changes_state_) stop(ended);
    return has_stopped_;
  }

 private:
  friend class Wrapper;

  void cancel_if_harmless() {
    std::vector<Ending> held;  // They keep the step, and so its manager, alive.
    CancellationManager* manager = nullptr;
    {
      const Locked lock(the_lock());
      for (const auto& call : running_) {
        if (!call->cancels_cleanly || call->is_heir) return;
      }
      for (const auto& call : running_) held.push_back(call->ending), manager = call->context->cancellation_manager();
    }
    if (manager) manager->StartCancel();
  }

  void stop(std::vector<Ending>& ended) {
    if (std::exchange(has_stopped_, true)) return;
    for (const auto& call : std::vector(running_.rbegin(), running_.rend())) {
      if (call->role == Role::kPut) has_put_ = true;
      if (call->role != Role::kTake) continue;
      call->owe_first();
      if (!std::exchange(call->is_heir, false)) continue;
      call->item->heir = nullptr;
      fail(*call), end(call, ended);
    }
    if (!has_put_) std::for_each(taken_.rbegin(), taken_.rend(), [](const auto& call) { call->owe_first(); });
    taken_.clear();
  }

  static void fail(Call& call) { call.context->SetStatus(absl::CancelledError("this run was interrupted")); }

  // A failed op cancels the other ops of its step, which could lose what they have gathered. So it waits for them.
  void end(const std::shared_ptr<Call>& call, std::vector<Ending>& ended) {
    running_.erase(std::remove(running_.begin(), running_.end(), call), running_.end());
    (has_stopped_ ? failed_ : ended).push_back(std::move(call->ending));
    if (!running_.empty()) return;
    std::move(failed_.begin(), failed_.end(), std::back_inserter(ended));
    failed_.clear();
  }

  // A loop has used the items of its earlier rounds, and there may be too many to keep.
  void note_taken(const Call& call) {
    loops_ |= !takers_.insert(call.kernel).second;
    if (loops_) return taken_.clear();
    taken_.push_back(std::make_shared<Call>(Call{nullptr, nullptr, call.role, call.debts, call.place, call.item}));
  }

  [[gnu::tls_model("local-dynamic")]] static inline thread_local Run* current_ = nullptr;
  const bool changes_state_, is_pool_;
  bool is_abandoned_ = false, has_stopped_ = false, was_cancelled_ = false, has_put_ = false, loops_ = false;
  std::vector<std::shared_ptr<Call>> running_, taken_;
  std::set<const OpKernel*> takers_;
  std::vector<Ending> failed_;
};

constexpr char kLabel[] = "tfraw_handoff";

inline std::string place_of(const ResourceHandle& resource) { return resource.container() + "/" + resource.name(); }

inline bool owes_items(const ResourceMgr& resources, const ResourceHandle& resource) {
  Debts* debts = nullptr;
  if (!resources.Lookup(kLabel, kLabel, &debts).ok()) return false;
  const core::ScopedUnref unref(debts);
  const Locked lock(the_lock());
  const auto found = debts->items.find(place_of(resource));
  return found != debts->items.end() && !found->second.empty();
}

class Wrapper : public AsyncOpKernel {
 public:
  explicit Wrapper(OpKernelConstruction* construction) : AsyncOpKernel(construction), role_(role_of(type_string())) {
    NodeDef node = def();
    node.mutable_attr()->erase("_kernel");
    Status status;
    DeviceBase* device = construction->device();
    stock_ = CreateOpKernel(construction->device_type(), device, device->GetAllocator({}), node,
                            construction->graph_def_version(), &status);
    OP_REQUIRES_OK(construction, status);
    ResourceMgr& resources = *static_cast<Device*>(device)->resource_manager();
    Debts* debts = nullptr;
    OP_REQUIRES_OK(construction, resources.LookupOrCreate<Debts>(kLabel, kLabel, &debts, [](Debts** made) {
      return *made = new Debts, Status();
    }));
    debts_.reset(debts);
    if (std::string container, name; TryGetNodeAttr(node, "shared_name", &name) && TryGetNodeAttr(node, "container", &container)) {
      const char* kind = is_named("OrderedMap") ? "ordered map" : is_named("Map") ? "map" : "stage";
      area_ = absl::StrCat(kind, "/", container.empty() ? resources.default_container() : container, "/", name.empty() ? node.name() : name);
    }
    family_ = type_string() == "IteratorGetNextSync" ? "IteratorGetNext" : type_string();
    for (DataType type : output_types()) absl::StrAppend(&family_, " ", type);
    cancels_cleanly_ = is_named("Queue") && !is_named("Many") && !is_named("UpTo");
  }

  // So that the executor does not queue other ops behind one that may block.
  bool IsExpensive() override { return true; }

  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    auto call = std::make_shared<Call>(Call{context, this, role_, debts_.get(), place_of(*context), item_for(*context), Run::current()});
    call->cancels_cleanly = cancels_cleanly_;
    // An iterator keeps the runner for its own threads, and that of a run with its own pool ends with the run.
    static auto* const lasting = new std::function<void(std::function<void()>)>(
        [](std::function<void()> task) { workers::GrowingPool::global().Schedule(std::move(task)); });
    auto& runner = fields::context_params(*context)->runner;
    call->ending = Ending(nullptr, [done = std::move(done), run = call->run, &runner, usual = runner](void*) {
      runner = usual;
      const Run::Entered entered(run.get());
      done();
    });
    if (call->run && call->run->is_pool_) runner = lasting;
    start(call);
  }

 private:
  bool is_named(const char* part) const { return absl::StrContains(type_string(), part); }

  static Tensor input(OpKernelContext& context, int index) {
    return context.input_is_ref(index) ? context.mutable_input(index, false) : context.input(index);
  }

  std::string place_of(OpKernelContext& context) const {
    if (!area_.empty()) return area_;
    const Tensor handle = input(context, type_string() == "MakeIterator" ? 1 : 0);
    if (handle.dtype() != DT_RESOURCE || handle.NumElements() != 1) return handle.SummarizeValue(2);
    return handoffs::place_of(handle.flat<ResourceHandle>()(0));
  }

  std::shared_ptr<Item> item_for(OpKernelContext& context) const {
    if (role_ != Role::kTake && role_ != Role::kPeek) return nullptr;
    auto item = std::make_shared<Item>(Item{type_string(), family_});
    for (int i = 0; i < context.num_inputs(); ++i) {
      const Tensor value = input(context, i);
      if (DataTypeCanUseMemcpy(value.dtype())) absl::StrAppend(&item->request, "|", value.tensor_data());
      if (i == 0 && value.dtype() == DT_INT64 && value.NumElements() == 1) item->key = value.flat<int64_t>()(0);
    }
    return item;
  }

  void start(const std::shared_ptr<Call>& call) {
    {
      std::vector<Ending> ended;
      const Locked lock(the_lock());
      Run* const run = call->run.get();
      if (run && run->is_abandoned_ && (role_ == Role::kTake || run->has_stopped_)) {
        run->stop(ended);
        return Run::fail(*call), end(call, ended);
      }
      if (run && std::count(run->running_.begin(), run->running_.end(), call) == 0) run->running_.push_back(call);
      if (call->item && settle_debt(call, ended)) return;
    }
    const Run::Entered entered(nullptr);  // The functions of a dataset belong to no run.
    if (AsyncOpKernel* later = stock_->AsAsync()) return later->ComputeAsync(call->context, [call] { finish(call); });
    // TensorFlow aborts if a synchronous kernel fails in the context of an asynchronous one.
    OpKernel*& of_context = fields::context_params(*call->context)->op_kernel;
    of_context = stock_.get();
    stock_->Compute(call->context);
    of_context = this;
    finish(call);
  }

  // Says whether an item that is owed has decided the call.
  bool settle_debt(const std::shared_ptr<Call>& call, std::vector<Ending>& ended) {
    const auto place = debts_->items.find(call->place);
    if (place == debts_->items.end()) return false;
    const Item& wanted = *call->item;
    const auto owed = std::find_if(place->second.begin(), place->second.end(),
                                   [&](const auto& item) { return !item->key || (wanted.key ? item->key == wanted.key : item->has_come); });
    if (owed == place->second.end()) return false;
    if ((*owed)->request != wanted.request) {
      call->context->SetStatus(absl::FailedPreconditionError(
          "the next item belongs to a " + (*owed)->op + " that was interrupted. Take it with such an op, and the same inputs, first"));
      return end(call, ended), true;
    }
    call->item = *owed;
    call->item->is_owed = false;
    place->second.erase(owed);
    if (place->second.empty()) debts_->items.erase(place);
    if (call->item->has_come) return deliver(call, ended), true;
    call->is_heir = true;
    call->item->heir = call;
    call->start_over = [this, weak = std::weak_ptr(call)] {
      const auto again = weak.lock();
      again->item = item_for(*again->context);
      workers::GrowingPool::global().start([this, again] { start(again); });
    };
    if (CancellationManager* manager = call->context->cancellation_manager()) {
      call->token = manager->get_cancellation_token();
      const auto cancel = [call] {
        std::vector<Ending> cancelled;
        const Locked lock(the_lock());
        disinherit(call, cancelled);
      };
      if (!manager->RegisterCallback(call->token, cancel)) disinherit(call, ended);
    }
    return true;
  }

  static void disinherit(const std::shared_ptr<Call>& call, std::vector<Ending>& ended) {
    if (!std::exchange(call->is_heir, false)) return;
    call->item->heir = nullptr;
    call->owe_first();
    Run::fail(*call), end(call, ended);
  }

  static void deliver(const std::shared_ptr<Call>& call, std::vector<Ending>& ended) {
    const Item& item = *call->item;
    call->context->SetStatus(item.status);
    for (size_t i = 0; i < item.outputs.size(); ++i) call->context->set_output(i, item.outputs[i]);
    if (call->run && item.status.ok()) call->run->note_taken(*call);
    end(call, ended);
  }

  static void end(const std::shared_ptr<Call>& call, std::vector<Ending>& ended) {
    if (call->run) return call->run->end(call, ended);
    ended.push_back(std::move(call->ending));
  }

  static void finish(const std::shared_ptr<Call>& call) {
    std::vector<Ending> ended;
    const Locked lock(the_lock());
    const Status status = call->context->status();
    if (call->run && absl::IsCancelled(status)) call->run->was_cancelled_ = true;
    if (call->role == Role::kTake) {
      finish_take(call, ended);
    } else if (call->role == Role::kPut) {
      if (call->run && status.ok()) call->run->has_put_ = true;
    } else if (const auto place = call->debts->items.find(call->place); status.ok() && place != call->debts->items.end()) {
      count_or_drop(*call, place->second);
    }
    end(call, ended);
  }

  static void finish_take(const std::shared_ptr<Call>& call, std::vector<Ending>& ended) {
    Item& item = *call->item;
    item.has_come = true;
    item.status = call->context->status();
    for (int i = 0; item.status.ok() && i < call->context->num_outputs(); ++i) {
      if (const Tensor* output = call->context->mutable_output(i)) item.outputs.push_back(*output);
    }
    if (!call->run) return;
    if (!call->run->has_stopped_) return item.status.ok() ? call->run->note_taken(*call) : void();
    Run::fail(*call);
    // These say that nothing was taken, so the next op had better ask for itself.
    const bool is_nothing = absl::IsCancelled(item.status) || absl::IsOutOfRange(item.status);
    if (const std::shared_ptr<Call> heir = std::move(item.heir)) {
      heir->is_heir = false;
      if (auto* manager = heir->context->cancellation_manager()) manager->TryDeregisterCallback(heir->token);
      is_nothing ? heir->start_over() : deliver(heir, ended);
    } else if (is_nothing && item.is_owed) {
      auto& owed = call->debts->items[call->place];
      owed.erase(std::remove(owed.begin(), owed.end(), call->item), owed.end());
    }
  }

  static void count_or_drop(const Call& call, std::deque<std::shared_ptr<Item>>& owed) {
    const auto has_come = [](const auto& item) { return item->has_come; };
    if (call.role == Role::kRestart) owed.clear();
    if (call.role == Role::kClear) owed.erase(std::remove_if(owed.begin(), owed.end(), has_come), owed.end());
    if (call.role != Role::kSize) return;
    for (const auto& item : owed) {
      if (item->outputs.empty()) continue;
      const bool is_batch = absl::StrContains(item->op, "Many") || absl::StrContains(item->op, "UpTo");
      call.context->mutable_output(0)->scalar<int32_t>()() += is_batch ? item->outputs[0].dim_size(0) : 1;
    }
  }

  const Role role_;
  std::unique_ptr<OpKernel> stock_;
  core::RefCountPtr<Debts> debts_;
  std::string area_;  // Empty if an input names the resource.
  std::string family_;
  bool cancels_cleanly_ = false;
};

// Makes the node ask for the wrapper, if it is of those ops.
inline void wrap(NodeDef& node) {
  if (role_of(node.op()) == Role::kNone || node.attr().count("_kernel") || absl::StrContains(node.device(), "GPU")) return;
  [[maybe_unused]] static const bool is_registered = [] {
    for (const auto& entry : roles()) {
      kernel_factory::OpKernelRegistrar(KernelDefBuilder(entry.first.c_str()).Device(DEVICE_CPU).Label(kLabel).Build(), kLabel,
                                        [](OpKernelConstruction* made) -> OpKernel* { return new Wrapper(made); });
    }
    return true;
  }();
  (*node.mutable_attr())["_kernel"].set_s(kLabel);
}

inline void wrap(FunctionDefLibrary& library) {
  for (FunctionDef& function : *library.mutable_function()) {
    for (NodeDef& node : *function.mutable_node_def()) wrap(node);
  }
}

inline void wrap(GraphDef& graph) {
  for (NodeDef& node : *graph.mutable_node()) wrap(node);
  wrap(*graph.mutable_library());
}

}  // namespace tfraw::handoffs
#endif
