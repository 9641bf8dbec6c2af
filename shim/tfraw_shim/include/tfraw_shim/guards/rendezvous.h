// TensorFlow's Recv with a timeout leaves a callback behind that writes to its stack. This one's shares its state.
#pragma once

#include <chrono>
#include <future>

#include "tensorflow/core/framework/rendezvous.h"
#include "tfraw_shim/core.h"

namespace tfraw::rendezvous {

template <class Rendezvous, class Key, class Args>
tensorflow::Status receive(Rendezvous& source, const Key& key, const Args& args, tensorflow::Tensor* value, bool* is_dead,
                           long long timeout_ms) {
  if (timeout_ms <= 0) return source.Recv(key, args, value, is_dead);
  using Outcome = std::tuple<tensorflow::Status, tensorflow::Tensor, bool>;
  const auto promise = std::make_shared<std::promise<Outcome>>();
  auto outcome = promise->get_future();
  source.RecvAsync(key, args, [promise](const auto& status, const auto&, const auto&, const auto& tensor, bool dead) {
    promise->set_value({status, tensor, dead});
  });
  constexpr long long kLongest = 1LL << 40;  // More would overflow as nanoseconds.
  if (outcome.wait_for(std::chrono::milliseconds(std::min(timeout_ms, kLongest))) != std::future_status::ready) {
    return tensorflow::errors::DeadlineExceeded("Timed out waiting for notification");
  }
  tensorflow::Status status;
  std::tie(status, *value, *is_dead) = outcome.get();
  return status;
}

}  // namespace tfraw::rendezvous
