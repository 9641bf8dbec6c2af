// What every run of a session does about its fetches.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tensorflow/core/common_runtime/dma_helper.h"
#include "tensorflow/core/graph/tensor_id.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::run_state {

// Asks the buffer, since Tensor::RefCountIsOne is private in 1.15.
inline bool is_sole_owner(tensorflow::Tensor& tensor) {
  tensorflow::TensorBuffer* buffer = tensorflow::DMAHelper::buffer(&tensor);
  return buffer && buffer->OwnsMemory() && buffer->RefCountIsOne() && buffer->root_buffer()->RefCountIsOne();
}

// Copies those that share a buffer: a result with a variable, a constant or a feed, or a feed with its caller.
inline void detach(std::vector<tensorflow::Tensor>& values) {
  for (tensorflow::Tensor& tensor : values) {
    const bool is_data = tensorflow::DataTypeCanUseMemcpy(tensor.dtype()) || tensor.dtype() == tensorflow::DT_STRING;
    if (is_data && !is_sole_owner(tensor)) tensor = tensors::deep_copy(tensor);
  }
}

// A session refuses to fetch what it is fed, so those values go round it.
class Echoes {
 public:
  template <class Feeds, class Fetches>
  Echoes(const Feeds& feeds, const Fetches& fetches) {
    std::map<tensorflow::TensorId, size_t> fed;
    size_t place = 0;
    for (const std::string& name : feeds) fed.emplace(tensorflow::ParseTensorName(name), place++);
    for (const std::string& name : fetches) {
      const auto feed = fed.find(tensorflow::ParseTensorName(name));
      if (feed == fed.end()) {
        computed.push_back(name);
      } else {
        echoes_.push_back({computed.size() + echoes_.size(), feed->second});
      }
    }
  }

  bool empty() const { return echoes_.empty(); }
  bool are_all() const { return !empty() && computed.empty(); }

  // Turns the values of `computed` into those of all the fetches.
  template <class Tensor, class Feed>
  void insert(std::vector<Tensor>& fetched, Feed feed_at) const {
    if (!empty()) fetched.resize(computed.size());
    for (const Echo& echo : echoes_) fetched.insert(fetched.begin() + echo.fetch, feed_at(echo.feed));
  }

  std::vector<std::string> computed;  // The fetches that are left for the session.

 private:
  struct Echo {
    size_t fetch, feed;
  };
  std::vector<Echo> echoes_;
};

}  // namespace tfraw::run_state
