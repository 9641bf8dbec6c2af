// Tells what has prepared kernels that they are out of date: a kernel was replaced, or graph passes came or went.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "tensorflow/core/framework/function.pb.h"
#include "tensorflow/core/framework/node_def.pb.h"
#include "tensorflow/core/protobuf/config.pb.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/globals.h"

namespace tfraw::rewrites {
namespace detail {

inline std::atomic<int> clock{0};  // It counts the changes.

struct Changes {
  std::map<std::string, int> kernels_changed_at;  // By op.
  std::vector<int64_t> passes;
  int passes_set_at = 0;  // 0 while there are none.
};

using Locked = globals::Locked<Changes>;

}  // namespace detail

inline int now() { return detail::clock.load(std::memory_order_acquire); }

inline void note_new_kernel(const std::string& op) {
  const detail::Locked changes;
  changes->kernels_changed_at[op] = ++detail::clock;
}

inline int kernel_changed_at(const std::string& op) {
  const detail::Locked changes;
  const auto found = changes->kernels_changed_at.find(op);
  return found == changes->kernels_changed_at.end() ? 0 : found->second;
}

// Grappler's own passes fuse and fold ops away, and it runs custom ones after them. So this leaves it only inlining and
// the optimizer of the passes, which gets their numbers, and the config as it was to run Grappler's own passes with.
inline void add_passes(tensorflow::ConfigProto& config, const std::vector<int64_t>& numbers) {
  using tensorflow::RewriterConfig;
  constexpr char kOptimizer[] = "TfrawPythonPass";
  const std::string before = config.SerializeAsString();
  RewriterConfig& options = *config.mutable_graph_options()->mutable_rewrite_options();
  require(!options.disable_meta_optimizer(), "a graph pass cannot run while disable_meta_optimizer is set");
  if (options.custom_optimizers().empty() || options.custom_optimizers(0).name() != kOptimizer) {
    const bool inlines = options.function_optimization() != RewriterConfig::OFF;
    options.Clear();
    options.set_min_graph_nodes(-1);  // Small graphs are skipped otherwise.
    options.set_meta_optimizer_iterations(RewriterConfig::ONE);  // Or a pass would see its own result.
    if (inlines) options.add_optimizers("function");
    options.add_optimizers(kOptimizer);
    options.add_custom_optimizers()->set_name(kOptimizer);
    (*options.mutable_custom_optimizers(0)->mutable_parameter_map())["config"].set_s(before);
  }
  auto& listed = (*options.mutable_custom_optimizers(0)->mutable_parameter_map())["numbers"];
  for (int64_t number : numbers) listed.mutable_list()->add_i(number);
}

// From now on, these passes apply to every graph that the shim's helpers prepare.
inline void set_passes(const std::vector<int64_t>& numbers) {
  const detail::Locked changes;
  const int time = ++detail::clock;
  changes->passes = numbers;
  changes->passes_set_at = numbers.empty() ? 0 : time;
}

inline std::vector<int64_t> passes() { return detail::Locked()->passes; }

// The config for a new call of a function.
inline tensorflow::ConfigProto config_for(const tensorflow::FunctionDef& function, tensorflow::ConfigProto config) {
  const std::vector<int64_t> numbers = passes();
  if (numbers.empty()) return config;
  const auto compile = function.attr().find("_XlaMustCompile");
  require(compile == function.attr().end() || !compile->second.b(), "a graph pass cannot rewrite a function that XLA compiles");
  return add_passes(config, numbers), config;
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
    const detail::Locked changes;
    int version = is_graph_ ? changes->passes_set_at : 0;
    for (const auto& [op, time] : changes->kernels_changed_at) version = std::max(version, ops_.count(op) ? time : 0);
    known_ = static_cast<uint64_t>(now()) << 32 | version;
    return version;
  }

  std::set<std::string> ops_;
  bool is_graph_ = false;
  mutable std::atomic<uint64_t> known_{0};  // The clock, and the version at that time.
};

}  // namespace tfraw::rewrites
