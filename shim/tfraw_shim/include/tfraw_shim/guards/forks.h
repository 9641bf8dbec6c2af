// fork() copies TensorFlow's thread pools without their threads, so a child would wait for them for ever.
#pragma once

#include <glob.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iterator>

#include "tfraw_shim/core.h"

namespace tfraw::forks {
namespace detail {

enum class Threads { kUnused, kUsed, kLost };
inline std::atomic<Threads> threads{Threads::kUnused};

inline void on_fork_in_child() {
  if (threads != Threads::kUnused) threads = Threads::kLost;
}
inline const int registered = pthread_atfork(nullptr, nullptr, on_fork_in_child);

// A thread, as its `stat` file in /proc describes it.
struct Task {
  explicit Task(const std::string& path) {
    std::ifstream file(path);
    std::string line, skipped;
    std::getline(file, line);
    const size_t open = line.find('('), close = line.rfind(')');
    if (open == line.npos || close == line.npos) return;
    name = line.substr(open + 1, close - open - 1);
    std::istringstream fields(line.substr(0, open) + line.substr(close + 1));
    fields >> birth.second;
    for (int field = 3; field < 9; ++field) fields >> skipped;
    fields >> flags;
    for (int field = 10; field < 22; ++field) fields >> skipped;
    fields >> birth.first;
  }

  std::string name;
  unsigned long flags = 0;
  std::pair<unsigned long long, long> birth;  // The clock ticks slowly, so the id breaks a tie.
};

// Finds threads that others started, such as the `tensorflow` package, even if the shim was loaded after the fork.
inline bool parent_had_threads() {
  constexpr unsigned long kForkedWithoutExec = 0x40;
  const Task self("/proc/self/task/" + std::to_string(getpid()) + "/stat");
  if (!(self.flags & kForkedWithoutExec)) return false;

  glob_t paths{};
  glob(("/proc/" + std::to_string(getppid()) + "/task/*/stat").c_str(), GLOB_NOSORT, nullptr, &paths);
  bool found = false;
  for (size_t i = 0; i < paths.gl_pathc && !found; ++i) {
    const Task task(paths.gl_pathv[i]);
    // Only building a graph starts tf_graph_runner, and nothing waits for it.
    found = task.name.rfind("tf_", 0) == 0 && task.name != "tf_graph_runner" && task.birth < self.birth;
  }
  globfree(&paths);
  return found;
}

[[gnu::cold]] inline void first_use_or_fail() {
  if (threads == Threads::kUnused) threads = parent_had_threads() ? Threads::kLost : Threads::kUsed;
  require(threads != Threads::kLost,
          "this process was forked after TensorFlow started its threads, and a fork does not copy them. Start it with "
          "multiprocessing.get_context(\"spawn\"), or fork before the first use of TensorFlow",
          TFRAW_ERROR_EXCEPTION);
}

}  // namespace detail

// Call this before anything that starts TensorFlow's threads or waits for them.
inline void require_threads() {
  if (detail::threads.load(std::memory_order_relaxed) != detail::Threads::kUsed) detail::first_use_or_fail();
}

// A destructor that joins threads must be skipped when this is true.
inline bool threads_are_lost() { return detail::threads == detail::Threads::kLost; }

}  // namespace tfraw::forks
