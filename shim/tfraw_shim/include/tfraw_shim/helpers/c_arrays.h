// Tensors and runs from plain C arrays, for callers to whom each container costs several calls.
#pragma once

#include "tfraw_shim/guards/file_systems.h"
#include "tfraw_shim/guards/forks.h"
#include "tfraw_shim/guards/sessions.h"

#if __has_include("tensorflow/cc/saved_model/loader.h")
#include "tensorflow/cc/saved_model/loader.h"
#endif

namespace tfraw::c_arrays {

using tensorflow::DataType;
using tensorflow::Tensor;
using Names = std::vector<std::string>;
using Feeds = sessions::NamedTensors;

inline void require_array(const void* first, long long count, const std::string& name) {
  if (count < 0) fail(TFRAW_ERROR_VALUE, "the length of " + name + " must not be negative");
  if (count && !first) fail_null(name.c_str());
}

template <class T>
void require_pointers(const T* const* array, int count, const std::string& name) {
  require_array(array, count, name);
  for (int i = 0; i < count; ++i) {
    if (!array[i]) fail_null((name + "[" + std::to_string(i) + "]").c_str());
  }
}

inline Names names_at(const char* const* array, int count, const std::string& name) {
  require_pointers(array, count, name);
  return Names(array, array + count);
}

inline Feeds feeds_at(const char* const* names, int num_names, const Tensor* const* feeds, int num_feeds) {
  require(num_names == num_feeds, "there must be one name for each feed");
  require_pointers(names, num_names, "names");
  require_pointers(feeds, num_feeds, "feeds");
  Feeds pairs;
  for (int i = 0; i < num_feeds; ++i) pairs.emplace_back(names[i], *feeds[i]);
  sessions::require_feedable(pairs);
  return pairs;
}

inline tensorflow::TensorShape shape_of(const int64_t* dims, int num_dims) {
  require_array(dims, num_dims, "dims");
  return sizes::shape_of(dims, num_dims);
}

inline void require_bytes(DataType type, const tensorflow::TensorShape& shape, const void* data, size_t size) {
  tensors::require_plain(type);
  const size_t each = tensors::element_size(type), count = shape.num_elements();
  if (size % each || size / each != count) {
    fail(TFRAW_ERROR_VALUE, "a " + tensorflow::DataTypeString(type) + " tensor of shape " + shape.DebugString() + " has " +
                                std::to_string(count) + " elements of " + std::to_string(each) +
                                " bytes, but the array has " + std::to_string(size) + " bytes");
  }
  require_array(data, size, "data");
}

inline Tensor tensor_from(DataType type, const int64_t* dims, int num_dims, const void* data, size_t size) {
  const tensorflow::TensorShape shape = shape_of(dims, num_dims);
  require_bytes(type, shape, data, size);
  Tensor tensor = tensors::allocated(type, shape);
  if (size) std::memcpy(tensorflow::DMAHelper::base(&tensor), data, size);
  return tensor;
}

inline void copy_out(const Tensor& tensor, DataType type, void* data, size_t size) {
  require(tensor.IsInitialized(), "this tensor has no memory");
  if (tensor.dtype() != type) {
    fail(TFRAW_ERROR_TYPE,
         "the tensor holds " + tensorflow::DataTypeString(tensor.dtype()) + ", not " + tensorflow::DataTypeString(type));
  }
  require_bytes(type, tensor.shape(), data, size);
  if (size) std::memmove(data, tensorflow::DMAHelper::base(&tensor), size);
}

inline std::vector<Tensor> run(tensorflow::Session& session, const Feeds& feeds, const Names& fetches, const Names& targets) {
  forks::require_threads();
  stale_sessions::require_current(session);
  Names fed;
  for (const auto& feed : feeds) fed.push_back(feed.first);
  const run_state::Echoes echoes(fed, fetches);
  std::vector<Tensor> fetched;
  const auto raw_run = [&](const auto&... all) { return session.Run(all...); };
  if (!echoes.are_all() || !targets.empty()) require_ok(sessions::run(session, raw_run, feeds, echoes.computed, targets, &fetched));
  echoes.insert(fetched, [&](size_t feed) { return feeds[feed].second; });
  run_state::detach(fetched);
  return fetched;
}

#if __has_include("tensorflow/cc/saved_model/loader.h")
inline std::unique_ptr<tensorflow::SavedModelBundle> open_saved_model(const char* folder) {
  forks::require_threads();
  file_systems::refuse_nul_in_names();
  auto bundle = std::make_unique<tensorflow::SavedModelBundle>();
  require_ok(tensorflow::LoadSavedModel({}, {}, TFRAW_NOT_NULL(folder, "folder"), {"serve"}, bundle.get()));
  stale_sessions::note(*bundle->session, bundle->meta_graph_def.graph_def());
  return bundle;
}

template <class Map>
const typename Map::mapped_type& entry_of(const Map& map, const std::string& key, const std::string& lack) {
  const auto found = map.find(key);
  if (found != map.end()) return found->second;
  Names keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  std::sort(keys.begin(), keys.end());
  std::string known;
  for (const std::string& each : keys) known += (known.empty() ? "'" : ", '") + each + "'";
  fail(TFRAW_ERROR_KEY, lack + " '" + key + "'; it has " + (known.empty() ? "none" : known));
}

inline std::vector<Tensor> run_signature(const tensorflow::SavedModelBundle& model, const char* name, Feeds feeds, Names fetches) {
  require(model.session != nullptr, "this bundle has no session");
  const auto& signature =
      entry_of(model.meta_graph_def.signature_def(), TFRAW_NOT_NULL(name, "signature"), "the model has no signature");
  for (auto& feed : feeds) feed.first = entry_of(signature.inputs(), feed.first, "the signature has no input").name();
  for (auto& fetch : fetches) fetch = entry_of(signature.outputs(), fetch, "the signature has no output").name();
  return run(*model.session, feeds, fetches, {});
}
#endif

}  // namespace tfraw::c_arrays
