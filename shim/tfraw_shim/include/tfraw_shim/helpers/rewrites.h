// Tells what has prepared kernels that they are out of date: a kernel was replaced, or graph passes came or went.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "tensorflow/core/framework/function.pb.h"
#include "tensorflow/core/framework/node_def.pb.h"
#include "tensorflow/core/protobuf/config.pb.h"
#include "tfraw_shim/core.h"

namespace tfraw::rewrites {
namespace detail {

inline std::atomic<int> clock{0};  // It counts the changes.

struct Changes {
  // Never destroyed, since runs may go on while the process exits.
  static Changes& get() {
    static auto* changes = new Changes;
    return *changes;
  }

  std::mutex mutex;
  std::map<std::string, int> kernels_changed_at;  // By op.
  tensorflow::RewriterConfig passes;
  int passes_set_at = 0;  // 0 while there are none.
};

}  // namespace detail

inline int now() { return detail::clock.load(std::memory_order_acquire); }

inline void note_new_kernel(const std::string& op) {
  auto& changes = detail::Changes::get();
  std::lock_guard<std::mutex> lock(changes.mutex);
  changes.kernels_changed_at[op] = ++detail::clock;
}

inline int kernel_changed_at(const std::string& op) {
  auto& changes = detail::Changes::get();
  std::lock_guard<std::mutex> lock(changes.mutex);
  const auto found = changes.kernels_changed_at.find(op);
  return found == changes.kernels_changed_at.end() ? 0 : found->second;
}

// From now on, these options are merged into those of every graph that the shim's helpers prepare.
inline void set_passes(const tensorflow::RewriterConfig& passes) {
  auto& changes = detail::Changes::get();
  std::lock_guard<std::mutex> lock(changes.mutex);
  const int time = ++detail::clock;
  changes.passes = passes;
  changes.passes_set_at = passes.custom_optimizers_size() ? time : 0;
}

// Says whether there were any.
inline bool add_passes(tensorflow::RewriterConfig& options) {
  auto& changes = detail::Changes::get();
  std::lock_guard<std::mutex> lock(changes.mutex);
  if (!changes.passes_set_at) return false;
  require(!options.disable_meta_optimizer(), "a graph pass cannot run while disable_meta_optimizer is set");
  return options.MergeFrom(changes.passes), true;
}

// The config for a new call of a function. TensorFlow reuses what it prepared for an equal one, so each change shows.
inline tensorflow::ConfigProto config_for(const tensorflow::FunctionDef& function, tensorflow::ConfigProto config) {
  config.set_placement_period(now());
  const auto compile = function.attr().find("_XlaMustCompile");
  const bool has_passes = add_passes(*config.mutable_graph_options()->mutable_rewrite_options());
  require(!has_passes || compile == function.attr().end() || !compile->second.b(),
          "a graph pass cannot rewrite a function that XLA compiles");
  return config;
}

// The ops that something runs. Add them all before the first call of `version`.
class Watch {
 public:
  void add(const std::string& op) { ops_.insert(op); }

  void add(const tensorflow::FunctionDefLibrary& library) {
    for (const auto& function : library.function()) {
      for (const auto& node : function.node_def()) add(node.op());
    }
  }

  // Says that Grappler sees the ops, so that graph passes count too.
  void add_graph_passes() { is_graph_ = true; }

  // What was prepared under one version serves for as long as this gives that version. It is never negative.
  int version() const {
    const uint64_t known = known_.load(std::memory_order_relaxed);
    return static_cast<int>(known >> 32) == now() ? static_cast<int>(known) : look_again();
  }

 private:
  [[gnu::cold]] int look_again() const {
    auto& changes = detail::Changes::get();
    std::lock_guard<std::mutex> lock(changes.mutex);
    int version = is_graph_ ? changes.passes_set_at : 0;
    for (const auto& [op, time] : changes.kernels_changed_at) version = std::max(version, ops_.count(op) ? time : 0);
    known_ = static_cast<uint64_t>(now()) << 32 | version;
    return version;
  }

  std::set<std::string> ops_;
  bool is_graph_ = false;
  mutable std::atomic<uint64_t> known_{0};  // The clock, and the version at that time.
};

}  // namespace tfraw::rewrites
