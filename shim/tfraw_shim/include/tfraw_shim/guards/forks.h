// fork() copies TensorFlow's thread pools without their threads, so a child would wait for them for ever.
#pragma once

#include <glob.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iterator>
#include <set>

#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/globals.h"

extern "C" __attribute__((visibility("default"))) FILE* _IO_list_all;  // glibc's open streams.

namespace tfraw::forks {
namespace detail {

enum class Threads { kUnused, kUsed, kLost };
inline std::atomic<Threads> threads{Threads::kUnused};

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

// Finds the threads that others have started in a process, such as the `tensorflow` package.
inline bool has_threads(pid_t process, const Task* born_before) {
  const std::string folder = "/proc/" + std::to_string(process);
  const Task main(folder + "/stat");  // Threads that nobody names have its name, which is that of the script.
  glob_t paths{};
  glob((folder + "/task/*/stat").c_str(), GLOB_NOSORT, nullptr, &paths);
  bool found = false;
  for (size_t i = 0; i < paths.gl_pathc && !found; ++i) {
    const Task task(paths.gl_pathv[i]);
    // Only building a graph starts tf_graph_runner, and nothing waits for it.
    found = task.name.rfind("tf_", 0) == 0 && task.name != "tf_graph_runner" && task.name != main.name &&
            (!born_before || task.birth < born_before->birth);
  }
  globfree(&paths);
  return found;
}

// For a fork that came before the shim was loaded. It needs the parent to be alive.
inline bool parent_had_threads() {
  constexpr unsigned long kForkedWithoutExec = 0x40;
  const Task self("/proc/self/task/" + std::to_string(getpid()) + "/stat");
  return (self.flags & kForkedWithoutExec) && has_threads(getppid(), &self);
}

inline std::atomic<bool> forks_with_threads{false}, forked{false};

inline void before_fork() {
  forks_with_threads = threads != Threads::kUnused || has_threads(getpid(), nullptr) || parent_had_threads();
}

// The parent will write what its files have buffered, and the child would write it again when it exits.
inline void drop_buffered_writes() {
  for (FILE* file = _IO_list_all; file; file = file->_chain) {
    if (fileno(file) > STDERR_FILENO && __fwriting(file)) __fpurge(file);
  }
}

inline void on_fork_in_child() {
  forked = true;
  drop_buffered_writes();
  if (forks_with_threads || threads != Threads::kUnused) threads = Threads::kLost;
}
inline const int registered = pthread_atfork(before_fork, nullptr, on_fork_in_child);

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

// A pool that was made before a fork has no threads in the child. One that the child makes has.
struct Pools : std::set<std::pair<pid_t, const void*>> {
  static void note_new(const void* pool) {
    if (detail::forked) globals::Locked<Pools>()->emplace(getpid(), pool);
  }

  static void require_threads(const void* pool) {
    require(!detail::forked || globals::Locked<Pools>()->count({getpid(), pool}),
            "this pool was made before a fork, which does not copy threads", TFRAW_ERROR_EXCEPTION);
  }
};

// A destructor that joins threads must be skipped when this is true.
inline bool threads_are_lost() { return detail::threads == detail::Threads::kLost; }

}  // namespace tfraw::forks
