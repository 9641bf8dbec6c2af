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
#include "tensorflow/core/platform/threadpool_options.h"
#include "tensorflow/core/public/session.h"
#include "tfraw_shim/guards/forks.h"
#include "tfraw_shim/guards/sessions.h"
#include "tfraw_shim/helpers/fetches.h"
#include "tfraw_shim/helpers/outlines.h"
#include "tfraw_shim/helpers/values.h"
#include "tfraw_shim/helpers/workers.h"

namespace tfraw::run_state {

using Tensors = std::vector<tensorflow::Tensor>;
using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kShortRun{20}, kLongestWait{50};
constexpr std::chrono::microseconds kTinyRun{100};
constexpr unsigned kTinyRunsForTwin = 32;

struct Session {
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

  const std::unique_ptr<tensorflow::Session> raw;
  const bool is_local, has_default_pool;
  std::atomic<bool> is_closed{false};
  std::mutex mutex;  // For `outline`.
  outlines::Outline outline;
};

class Callable {
 public:
  Callable(std::shared_ptr<Session> owner, const tensorflow::CallableOptions& asked)
      : session(std::move(owner)), options(asked), echoes_(asked.feed(), asked.fetch()) {
    session->require_open();
    options.clear_fetch();
    for (const std::string& name : echoes_.computed) options.add_fetch(name);
    if (!echoes_.are_all() || !options.target().empty()) require_ok(session->raw->MakeCallable(options, &handle_));

    std::vector<std::string> wanted(options.fetch().begin(), options.fetch().end());
    wanted.insert(wanted.end(), options.target().begin(), options.target().end());
    std::lock_guard<std::mutex> lock(session->mutex);
    may_wait_ = !session->is_local || session->outline.may_wait(wanted);
    for (const std::string& name : options.feed()) feed_shapes.push_back(session->outline.shape_to_feed(name));
  }

  bool will_be_short() const { return !may_wait_ && last_time_.load() < kShortRun; }

  void run(const Tensors& feeds, Tensors* fetched) {
    const auto start = Clock::now();
    const Tensors fed = echoes_.empty() ? Tensors() : feeds;  // `fetched` may be the same vector.
    const tensorflow::Status status = handle_ == kNone ? tensorflow::Status() : dispatch(feeds, fetched);
    last_time_ = Clock::now() - start;
    require_ok(status);
    echoes_.insert(*fetched, [&](size_t feed) { return fed[feed]; });
    detach(*fetched);
  }

  const std::shared_ptr<Session> session;
  tensorflow::CallableOptions options;
  std::vector<tensorflow::PartialTensorShape> feed_shapes;

 private:
  using Handle = tensorflow::Session::CallableHandle;
  static constexpr Handle kNone = -1;

  tensorflow::Status dispatch(const Tensors& feeds, Tensors* fetched) {
    tensorflow::Session& raw = *session->raw;
    if (session->has_default_pool && may_wait_) {  // A stuck op must not take a thread from every other session.
      tensorflow::thread::ThreadPoolOptions pools;
      pools.inter_op_threadpool = &workers::GrowingPool::global();
      return raw.RunCallable(handle_, feeds, fetched, nullptr, pools);
    }
    if (session->has_default_pool && last_time_.load() < kTinyRun && has_unpooled_twin()) {
      tensorflow::port::ScopedFlushDenormal as_in_tensorflows_pools;
      return raw.RunCallable(unpooled_handle_, feeds, fetched, nullptr);
    }
    return raw.RunCallable(handle_, feeds, fetched, nullptr);
  }

  // Waking a pool's thread takes longer than a tiny run's ops. Preparing a twin that wakes none pays if it recurs.
  bool has_unpooled_twin() {
    if (unpooled_handle_ == kNone && ++tiny_runs_ == kTinyRunsForTwin) {
      tensorflow::CallableOptions unpooled = options;
      unpooled.mutable_run_options()->set_inter_op_thread_pool(-1);
      Handle handle;
      if (session->raw->MakeCallable(unpooled, &handle).ok()) unpooled_handle_ = handle;
    }
    return unpooled_handle_ != kNone;
  }

  const Echoes echoes_;
  Handle handle_ = kNone;
  bool may_wait_ = true;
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
    tensorflow::Session* raw = nullptr;
    require_ok(tensorflow::NewSession(options, &raw));
    state_ = std::make_shared<run_state::Session>(std::unique_ptr<tensorflow::Session>(raw), options);
  }

  // Takes the session out of a bundle that was loaded with these options.
  SharedSession(const tensorflow::SessionOptions& options, tensorflow::SavedModelBundle& bundle) {
    require(bundle.session != nullptr, "this bundle has no session");
    state_ = std::make_shared<run_state::Session>(std::move(bundle.session), options);
    state_->outline.add(bundle.meta_graph_def.graph_def());
  }

  tensorflow::Session* session() { return state_->raw.get(); }

  // Adds nodes to the session's graph.
  void extend(const tensorflow::GraphDef& graph) {
    state_->require_open();
    require_ok(state_->raw->Extend(graph));
    std::lock_guard<std::mutex> lock(state_->mutex);
    state_->outline.add(graph);
  }

  // Cancels the runs that can be cancelled, and ends the wait for the others.
  void cancel() {
    if (!state_->is_closed.exchange(true) && !forks::threads_are_lost()) state_->raw->Close().IgnoreError();
  }

 private:
  friend class RunPlan;
  std::shared_ptr<run_state::Session> state_;
};

// A run on another thread. Dropping this leaves the run to finish by itself.
class PendingRun {
 public:
  // Waits for a moment, and says whether the run has ended.
  bool wait(std::vector<tensorflow::Tensor>* fetched) {
    require(outcome_.valid(), "this run has ended already");
    if (outcome_.wait_for(run_state::kLongestWait) == std::future_status::ready) {
      *TFRAW_NOT_NULL(fetched, "fetched") = outcome_.get();
      return true;
    }
    if (session_->is_closed) require_ok(absl::CancelledError("the session was closed during this run"));
    workers::GrowingPool::global().relieve();
    return false;
  }

 private:
  friend class RunPlan;
  PendingRun(std::shared_ptr<run_state::Callable> callable, const run_state::Tensors& feeds) : session_(callable->session) {
    auto task = std::make_shared<std::packaged_task<run_state::Tensors()>>([callable, feeds] {
      run_state::Tensors fetched;
      callable->run(feeds, &fetched);
      return fetched;
    });
    outcome_ = task->get_future();
    workers::GrowingPool::global().start([task] { (*task)(); });
  }
  PendingRun(const PendingRun&) = delete;

  std::shared_ptr<run_state::Session> session_;
  std::future<run_state::Tensors> outcome_;
};

// One choice of feeds, fetches and targets, prepared for many runs. Threads can share it.
class RunPlan {
 public:
  RunPlan(const SharedSession& session, const tensorflow::CallableOptions& options)
      : callable_(std::make_shared<run_state::Callable>(session.state_, options)) {}

  // Fills `fetched` and gives null, or else gives the run to wait for.
  std::unique_ptr<PendingRun> run(const std::vector<tensorflow::Tensor>& feeds, std::vector<tensorflow::Tensor>* fetched) const {
    callable_->session->require_open();
    check(feeds);
    if (callable_->will_be_short()) {
      callable_->run(feeds, TFRAW_NOT_NULL(fetched, "fetched"));
      return nullptr;
    }
    std::unique_ptr<PendingRun> pending(new PendingRun(callable_, feeds));
    return pending->wait(fetched) ? nullptr : std::move(pending);
  }

 private:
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

  std::shared_ptr<run_state::Callable> callable_;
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
  exchange.pending = plan.run(feeds, &fetched).release();
  values::Outputs outputs;
  for (tensorflow::Tensor& tensor : fetched) outputs.push_back(std::make_unique<tensorflow::Tensor>(std::move(tensor)));
  return values::hand_over(outputs, exchange), true;
}

}  // namespace tfraw::run_state
#endif
