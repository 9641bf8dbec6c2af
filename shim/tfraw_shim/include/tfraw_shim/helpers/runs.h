// Session runs that their caller can stop waiting for, which is what Ctrl-C and close() need.
//
// TensorFlow cannot cancel every op. So a run that may take long goes to a thread of its own, and keeps its session
// alive there. A run that cannot wait, and was short last time, stays on the caller's thread and pays nothing.
#pragma once

#if __has_include("tensorflow/cc/saved_model/loader.h") && __has_include("tensorflow/cc/framework/scope.h")
#include <atomic>
#include <chrono>
#include <future>

#include "tensorflow/cc/saved_model/loader.h"
#include "tensorflow/core/common_runtime/direct_session.h"
#include "tensorflow/core/platform/threadpool_options.h"
#include "tensorflow/core/public/session.h"
#include "tfraw_shim/guards/file_systems.h"
#include "tfraw_shim/guards/forks.h"
#include "tfraw_shim/guards/sessions.h"
#include "tfraw_shim/guards/stale_sessions.h"
#include "tfraw_shim/helpers/compiled.h"
#include "tfraw_shim/helpers/fetches.h"
#include "tfraw_shim/helpers/handoffs.h"
#include "tfraw_shim/helpers/one_offs.h"
#include "tfraw_shim/helpers/outlines.h"
#include "tfraw_shim/helpers/rewrites.h"
#include "tfraw_shim/helpers/values.h"
#include "tfraw_shim/helpers/workers.h"

namespace tfraw::run_state {

using Tensors = std::vector<tensorflow::Tensor>;
using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kShortRun{20}, kLongestWait{50};
constexpr std::chrono::microseconds kTinyRun{100};
constexpr unsigned kTinyRunsForTwin = 32;

struct Outcome {
  Tensors fetched;
  tensorflow::RunMetadata metadata;
};

class Session {
 public:
  Session(std::unique_ptr<tensorflow::Session> raw, const tensorflow::SessionOptions& options)
      : raw(std::move(raw)),
        is_local(options.target.empty()),
        has_default_pool(is_local && options.config.inter_op_parallelism_threads() == 0 &&
                         options.config.session_inter_op_thread_pool_size() == 0 &&
                         !options.config.use_per_session_threads()) {}

  void require_open() const {
    forks::require_threads();
    require(!is_closed, "this session is closed");
  }

  // For a graph that the raw session was given after `time`.
  void note(const tensorflow::GraphDef& graph, int time) {
    outline.add(graph);
    stale_sessions::note(*raw, graph);  // For those who run `raw` themselves.
    *no_nodes_.mutable_versions() = graph.versions();
    placed_at_ = time;
  }

  // Makes the session see the kernels that have been replaced since it last read its graph.
  void catch_up(const outlines::Ops& ops) {
    int changed_at = 0;
    for (const tensorflow::OpDef* op : ops) {
      const int time = rewrites::kernel_changed_at(op->name());
      changed_at = std::max(changed_at, time);
      if (!op->is_stateful() || time <= first_run_at_.emplace(op, rewrites::now()).first->second) continue;
      fail(TFRAW_ERROR_VALUE, "the kernel of " + op->name() + " was replaced after this session had run it, and a session "
                              "keeps the kernels that have state. Make a new session");
    }
    const tensorflow::DeviceMgr* devices = nullptr;
    if (changed_at && outline.has_compiled_function() && raw->LocalDeviceManager(&devices).ok()) compiled::forget(*devices);
    if (changed_at <= placed_at_) return;
    const int time = rewrites::now();
    require_ok(raw->Extend(no_nodes_));
    placed_at_ = time;
  }

  tensorflow::Status prepare(const tensorflow::CallableOptions& options, bool optimizes, tensorflow::Session::CallableHandle* handle) {
    const std::vector<int64_t> passes = rewrites::passes();
    const auto* direct = dynamic_cast<tensorflow::DirectSession*>(raw.get());
    std::optional<one_offs::LentRewrites> lent;
    if (!passes.empty()) {
      require(direct, "a graph pass cannot rewrite the graph of a remote session");
      tensorflow::ConfigProto with_passes = direct->options().config;
      rewrites::add_passes(with_passes, passes);
      lent.emplace(*direct, with_passes.graph_options().rewrite_options());
    } else if (!optimizes && direct && one_offs::may_skip_grappler(direct->options().config)) {
      lent.emplace(*direct, one_offs::no_rewrites());
    }
    return raw->MakeCallable(options, handle);
  }

  // A short run that changes state and was abandoned is about to end. Later runs must not see it half done.
  void add_straggler(std::shared_future<Outcome> outcome) {
    std::lock_guard<std::mutex> lock(stragglers_mutex_);
    stragglers_.push_back(std::move(outcome));
    has_stragglers = true;
  }

  std::vector<std::shared_future<Outcome>> stragglers() {
    std::lock_guard<std::mutex> lock(stragglers_mutex_);
    const auto has_ended = [](const auto& run) { return run.wait_for(Clock::duration::zero()) == std::future_status::ready; };
    stragglers_.erase(std::remove_if(stragglers_.begin(), stragglers_.end(), has_ended), stragglers_.end());
    has_stragglers = !stragglers_.empty();
    return stragglers_;
  }

  const std::unique_ptr<tensorflow::Session> raw;
  const bool is_local, has_default_pool;
  std::atomic<bool> is_closed{false}, has_stragglers{false};
  std::atomic<int> mark{0};
  std::recursive_mutex mutex;  // For `outline`, `note`, `catch_up` and `prepare`.
  outlines::Outline outline;

 private:
  tensorflow::GraphDef no_nodes_;
  int placed_at_ = 0;
  std::map<const tensorflow::OpDef*, int> first_run_at_;
  std::mutex stragglers_mutex_;
  std::vector<std::shared_future<Outcome>> stragglers_;
};

class Callable {
 public:
  Callable(std::shared_ptr<Session> owner, const tensorflow::CallableOptions& asked, bool optimizes)
      : session(std::move(owner)), options(asked), optimizes(optimizes), echoes_(asked.feed(), asked.fetch()) {
    session->require_open();
    options.clear_fetch();
    for (const std::string& name : echoes_.computed) options.add_fetch(name);

    std::vector<std::string> wanted(options.fetch().begin(), options.fetch().end());
    wanted.insert(wanted.end(), options.target().begin(), options.target().end());
    std::lock_guard<std::recursive_mutex> lock(session->mutex);
    const outlines::Ops ops = session->outline.ops_for(wanted);
    may_wait = !session->is_local;
    for (const tensorflow::OpDef* op : ops) {
      may_wait |= outlines::may_wait(*op);
      moves_items |= session->is_local && outlines::moves_items(*op);
      keeps_feeds |= op_traits::may_keep_inputs(*op);
      changes_state |= outlines::may_change_state(*op);
      watch.add(op->name());
    }
    watch.add_graph_passes();
    version = watch.version();
    for (const std::string& name : options.feed()) feed_shapes.push_back(session->outline.shape_to_feed(name));
    if (session->is_local) session->catch_up(ops);
    if (!echoes_.are_all() || !options.target().empty()) require_ok(session->prepare(options, optimizes, &handle_));
  }

  ~Callable() {
    if (!session->is_local || session->is_closed || forks::threads_are_lost()) return;
    for (const Handle handle : {handle_, unpooled_handle_.load()}) {
      if (handle != kNone) session->raw->ReleaseCallable(handle).IgnoreError();
    }
  }

  bool will_be_short() const { return !may_wait && last_time_.load() < kShortRun && !session->has_stragglers; }

  // `pool` is only for a run that moves items.
  void run(const Tensors& feeds, Tensors* fetched, tensorflow::RunMetadata* metadata = nullptr, handoffs::Run* pool = nullptr) {
    const auto start = Clock::now();
    const Tensors fed = echoes_.empty() ? Tensors() : feeds;  // `fetched` may be the same vector.
    const tensorflow::Status status = handle_ == kNone ? tensorflow::Status() : dispatch(feeds, fetched, metadata, pool);
    last_time_ = Clock::now() - start;
    require_ok(status);
    echoes_.insert(*fetched, [&](size_t feed) { return fed[feed]; });
    detach(*fetched);
  }

  const std::shared_ptr<Session> session;
  tensorflow::CallableOptions options;
  const bool optimizes;
  std::vector<tensorflow::PartialTensorShape> feed_shapes;
  bool may_wait = false, moves_items = false, keeps_feeds = false, changes_state = false;
  rewrites::Watch watch;
  int version;

 private:
  using Handle = tensorflow::Session::CallableHandle;
  static constexpr Handle kNone = -1;

  tensorflow::Status dispatch(const Tensors& feeds, Tensors* fetched, tensorflow::RunMetadata* metadata, handoffs::Run* pool) {
    tensorflow::Session& raw = *session->raw;
    if (pool || (session->has_default_pool && may_wait)) {  // A stuck op must not take a thread from every other session.
      tensorflow::thread::ThreadPoolOptions pools;
      pools.inter_op_threadpool = pool;
      if (!pool) pools.inter_op_threadpool = &workers::GrowingPool::global();
      const handoffs::Run::Entered entered(pool);
      return raw.RunCallable(handle_, feeds, fetched, metadata, pools);
    }
    if (session->has_default_pool && !metadata && last_time_.load() < kTinyRun && has_unpooled_twin()) {
      tensorflow::port::ScopedFlushDenormal as_in_tensorflows_pools;
      return raw.RunCallable(unpooled_handle_, feeds, fetched, nullptr);
    }
    return raw.RunCallable(handle_, feeds, fetched, metadata);
  }

  // Waking a pool's thread takes longer than a tiny run's ops. Preparing a twin that wakes none pays if it recurs.
  bool has_unpooled_twin() {
    if (unpooled_handle_ == kNone && ++tiny_runs_ == kTinyRunsForTwin) {
      tensorflow::CallableOptions unpooled = options;
      unpooled.mutable_run_options()->set_inter_op_thread_pool(-1);
      Handle handle;
      std::lock_guard<std::recursive_mutex> lock(session->mutex);
      if (session->prepare(unpooled, optimizes, &handle).ok() && watch.version() == version) unpooled_handle_ = handle;
    }
    return unpooled_handle_ != kNone;
  }

  const Echoes echoes_;
  Handle handle_ = kNone;
  std::atomic<Handle> unpooled_handle_{kNone};
  std::atomic<unsigned> tiny_runs_{0};
  std::atomic<Clock::duration> last_time_{Clock::duration::max()};
};

}  // namespace tfraw::run_state

namespace tfraw::runs {

// A session that is destroyed only when its last run has ended.
class SharedSession {
 public:
  explicit SharedSession(const tensorflow::SessionOptions& options) {
    forks::require_threads();
    file_systems::refuse_nul_in_names();
    tensorflow::Session* raw = nullptr;
    require_ok(tensorflow::NewSession(options, &raw));
    state_ = std::make_shared<run_state::Session>(std::unique_ptr<tensorflow::Session>(raw), options);
  }

  // Loads the graph of the SavedModel in `folder`, restores its variables and runs its initializer.
  SharedSession(const tensorflow::SessionOptions& options, const tensorflow::MetaGraphDef& meta_graph, const std::string& folder) {
    forks::require_threads();
    file_systems::refuse_nul_in_names();
    const int time = rewrites::now();
    tensorflow::MetaGraphDef wrapped = meta_graph;
    if (options.target.empty()) handoffs::wrap(*wrapped.mutable_graph_def());
    std::unique_ptr<tensorflow::Session> raw;
    require_ok(one_offs::load(options, wrapped, folder, &raw));
    state_ = std::make_shared<run_state::Session>(std::move(raw), options);
    state_->note(wrapped.graph_def(), time);
  }

  tensorflow::Session* session() { return state_->raw.get(); }

  // Adds nodes to the session's graph.
  void extend(const tensorflow::GraphDef& graph) { extend_to(graph, mark()); }

  // Adds nodes and sets the mark in one step, so that a caller who is interrupted can tell whether they went in.
  void extend_to(const tensorflow::GraphDef& graph, int mark) {
    state_->require_open();
    tensorflow::GraphDef wrapped = graph;
    if (state_->is_local) handoffs::wrap(wrapped);
    std::lock_guard<std::recursive_mutex> lock(state_->mutex);
    const int time = rewrites::now();
    stale_sessions::require_matching_variables(*state_->raw, wrapped);
    require_ok(state_->raw->Extend(wrapped));
    state_->note(wrapped, time);
    state_->mark = mark;
  }

  // What `extend_to` was last given, or 0.
  int mark() const { return state_->mark; }

  // Cancels the runs that can be cancelled, and ends the wait for the others.
  void cancel() {
    if (!state_->is_closed.exchange(true) && !forks::threads_are_lost()) state_->raw->Close().IgnoreError();
  }

 private:
  friend class RunPlan;
  std::shared_ptr<run_state::Session> state_;
};

// A run on another thread. Dropping this before the run's end abandons it.
class PendingRun {
 public:
  ~PendingRun() {
    if (!has_ended_) abandon();
  }

  // Waits for a moment, and says whether the run has ended.
  bool wait(std::vector<tensorflow::Tensor>* fetched) {
    require(!has_ended_ && !is_settled_, "this run has ended already");
    if (outcome_.wait_for(run_state::kLongestWait) == std::future_status::ready) {
      has_ended_ = is_settled_ = true;  // A run that has failed has nothing to give back.
      *TFRAW_NOT_NULL(fetched, "fetched") = std::move(const_cast<run_state::Outcome&>(outcome_.get()).fetched);
      is_settled_ = false;
      return true;
    }
    if (callable_->session->is_closed) require_ok(absl::CancelledError("the session was closed during this run"));
    workers::GrowingPool::global().relieve();
    return false;
  }

  // What the RunOptions of the plan asked for.
  tensorflow::RunMetadata metadata() const {
    require(has_ended_, "this run has not ended");
    return outcome_.get().metadata;
  }

  // Says that nobody will use the results. The items that the run takes go to later runs, unless it changes state with them.
  void abandon() {
    if (std::exchange(is_settled_, true) || forks::threads_are_lost()) return;
    if (items_) items_->abandon();
    if (callable_->changes_state && !callable_->may_wait) callable_->session->add_straggler(outcome_);
  }

 private:
  friend class RunPlan;
  PendingRun(std::shared_ptr<run_state::Callable> callable, run_state::Tensors feeds) : callable_(callable) {
    if (callable->moves_items) items_ = std::make_shared<handoffs::Run>(callable->changes_state, true);
    auto promise = std::make_shared<std::promise<run_state::Outcome>>();
    outcome_ = promise->get_future();
    workers::GrowingPool::global().start(
        [promise, callable, feeds = std::move(feeds), items = items_, earlier = callable->session->stragglers()] {
          for (const auto& run : earlier) run.wait();
          try {
            run_state::Outcome outcome;
            callable->run(feeds, &outcome.fetched, callable->options.has_run_options() ? &outcome.metadata : nullptr, items.get());
            promise->set_value(std::move(outcome));
          } catch (...) {
            promise->set_exception(std::current_exception());
          }
        });
  }
  PendingRun(const PendingRun&) = delete;

  const std::shared_ptr<run_state::Callable> callable_;
  std::shared_ptr<handoffs::Run> items_;
  std::shared_future<run_state::Outcome> outcome_;
  bool has_ended_ = false, is_settled_ = false;
};

// One choice of feeds, fetches and targets, prepared for many runs. Threads can share it.
class RunPlan {
 public:
  // Without `optimizes`, Grappler leaves the graph as it is, which is quicker for few runs.
  RunPlan(const SharedSession& session, const tensorflow::CallableOptions& options, bool optimizes)
      : options_(options), callable_(std::make_shared<run_state::Callable>(session.state_, options, optimizes)) {}

  // Fills `fetched` and gives null, or else gives the run to wait for. The session keeps no memory of `feeds`.
  std::unique_ptr<PendingRun> run(std::vector<tensorflow::Tensor> feeds, std::vector<tensorflow::Tensor>* fetched) const {
    callable_->session->require_open();
    check(feeds);
    if (callable_->keeps_feeds) run_state::detach(feeds);
    std::shared_ptr<run_state::Callable> later;
    const int version = callable_->watch.version();
    const auto& callable = version == callable_->version ? callable_ : later = prepared_for(version);
    if (callable->will_be_short() && !options_.has_run_options()) {
      callable->run(feeds, TFRAW_NOT_NULL(fetched, "fetched"));
      return nullptr;
    }
    std::unique_ptr<PendingRun> pending(new PendingRun(callable, std::move(feeds)));
    // The caller needs these runs even after their end: to give back their items, or for their metadata.
    if (callable->moves_items || options_.has_run_options()) return pending;
    return pending->wait(fetched) ? nullptr : std::move(pending);
  }

 private:
  // Since the first preparation, a kernel was replaced or the graph passes have changed.
  std::shared_ptr<run_state::Callable> prepared_for(int version) const {
    std::lock_guard<std::recursive_mutex> lock(callable_->session->mutex);
    if (!later_ || later_->version != version) later_ = std::make_shared<run_state::Callable>(callable_->session, options_, callable_->optimizes);
    return later_;
  }

  void check(const run_state::Tensors& feeds) const {
    require(feeds.size() == callable_->feed_shapes.size(), "the plan has another number of feeds");
    for (size_t i = 0; i < feeds.size(); ++i) {
      sessions::require_feedable(feeds[i]);
      const tensorflow::PartialTensorShape& wanted = callable_->feed_shapes[i];
      if (wanted.unknown_rank() || wanted.IsCompatibleWith(feeds[i].shape())) continue;
      fail(TFRAW_ERROR_VALUE, "'" + callable_->options.feed(i) + "' has the shape " + wanted.DebugString() +
                                  ", but was fed " + feeds[i].shape().DebugString());
    }
  }

  const tensorflow::CallableOptions options_;
  const std::shared_ptr<run_state::Callable> callable_;
  mutable std::shared_ptr<run_state::Callable> later_;
};

}  // namespace tfraw::runs

namespace tfraw::run_state {

// `types` has each feed's DataType, as an int32.
inline bool exchange_with(const runs::RunPlan& plan, tfraw_exchange& exchange, std::string_view types) {
  require(types.size() == exchange.input_count * sizeof(int32_t), "each feed needs one type");
  Tensors feeds(exchange.input_count), fetched;
  for (size_t i = 0; i < feeds.size(); ++i) {
    int32_t type;
    std::memcpy(&type, types.data() + i * sizeof(type), sizeof(type));
    if (values::to_tensor(exchange.inputs[i], static_cast<tensorflow::DataType>(type), feeds[i]) != values::Fit::kYes) {
      return false;
    }
  }
  exchange.pending = plan.run(std::move(feeds), &fetched).release();
  values::Outputs outputs;
  for (tensorflow::Tensor& tensor : fetched) outputs.push_back(std::make_unique<tensorflow::Tensor>(std::move(tensor)));
  return values::hand_over(outputs, exchange), true;
}

}  // namespace tfraw::run_state
#endif
