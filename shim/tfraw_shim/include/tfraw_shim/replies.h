// Where a forwarding class keeps what an override gave, when its method returns a reference or a view.
#pragma once

#include <deque>
#include <mutex>
#include <set>
#include <string>
#include <type_traits>

namespace tfraw {

// A caller may hold the reference for as long as the object lives, so no reply is dropped.
template <class T>
class Replies {
 public:
  const T& keep(T reply) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if constexpr (kIsText) {
      return *kept_.insert(std::move(reply)).first;
    } else {
      return kept_.emplace_back(std::move(reply));
    }
  }

 private:
  static constexpr bool kIsText = std::is_same_v<T, std::string>;
  std::mutex mutex_;
  std::conditional_t<kIsText, std::set<T>, std::deque<T>> kept_;
};

}  // namespace tfraw
