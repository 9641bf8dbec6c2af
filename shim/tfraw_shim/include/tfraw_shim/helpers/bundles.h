// A whole checkpoint: its names, and each tensor with its slices joined.
#pragma once

#if __has_include("tensorflow/core/framework/node_properties.h") && __has_include("absl/crc/crc32c.h")
#include <sys/mman.h>

#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"
#include "tensorflow/core/lib/io/table_builder.h"
#include "tensorflow/core/platform/cpu_info.h"
#include "tensorflow/core/util/tensor_bundle/naming.h"
#include "tfraw_shim/guards/checkpoints.h"
#include "tfraw_shim/helpers/checksums.h"

namespace tfraw::fields {
TFRAW_EXPOSE(bundle_cursor, tensorflow::BundleReader, iter_, tensorflow::table::Iterator*)
}  // namespace tfraw::fields

namespace tfraw::bundle_data {

using tensorflow::BundleEntryProto;
using Checksum = absl::StatusOr<absl::crc32c_t>;

// Each piece is summed while it is in the processor's cache.
inline Checksum read_range(const tensorflow::RandomAccessFile* file, uint64_t offset, size_t size, char* data) {
  constexpr size_t kPiece = 256 << 10;
  uint32_t checksum = 0;
  for (size_t done = 0; done < size; done += kPiece) {
    tensorflow::StringPiece piece;
    const size_t wanted = std::min(kPiece, size - done);
    const tensorflow::Status status = file->Read(offset + done, wanted, &piece, data + done);
    if (!status.ok() && !absl::IsOutOfRange(status)) return status;
    if (piece.size() != wanted) return absl::DataLossError("its data file is truncated");
    if (piece.data() != data + done) std::memmove(data + done, piece.data(), wanted);
    checksum = checksums::extend(checksum, data + done, wanted);
  }
  return absl::crc32c_t{checksum};
}

// Where some of a tensor's bytes are stored.
struct Run {
  explicit Run(const BundleEntryProto& entry) : shard(entry.shard_id()), offset(entry.offset()), size(entry.size()), checksum(entry.crc32c()) {}
  int shard;
  int64_t offset, size;
  uint32_t checksum;
};

// Threads share a large one.
inline tensorflow::Status read_run(const tensorflow::RandomAccessFile* file, const Run& run, char* data) {
  constexpr size_t kLeastShare = 4 << 20, kMostThreads = 8;
  const size_t size = run.size;
  const size_t count = size < 2 * kLeastShare ? 1 : std::min({size / kLeastShare, kMostThreads, size_t(tsl::port::NumSchedulableCPUs())});
  const size_t share = size / count, first = size - (count - 1) * share;
  std::vector<std::future<Checksum>> others;
  for (size_t start = first; start < size; start += share) {
    others.push_back(std::async(std::launch::async, read_range, file, run.offset + start, share, data + start));
  }
  Checksum checksum = read_range(file, run.offset, first, data);
  for (auto& other : others) {
    const Checksum next = other.get();
    if (checksum.ok()) checksum = next.ok() ? Checksum(absl::ConcatCrc32c(*checksum, *next, share)) : next;
  }
  if (!checksum.ok() || static_cast<uint32_t>(*checksum) == tensorflow::crc32c::Unmask(run.checksum)) return checksum.status();
  return absl::DataLossError("its checksum does not match, so the data file is corrupt or was replaced");
}

// Touching new memory in small pages takes longer than reading the file.
inline void ask_for_huge_pages(char* data, size_t size) {
  constexpr uintptr_t kHugePage = 2 << 20;
  const uintptr_t address = reinterpret_cast<uintptr_t>(data);
  const uintptr_t start = (address + kHugePage - 1) & -kHugePage, end = (address + size) & -kHugePage;
  if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
}

// The first element of a slice and their number, if they lie in one run of the whole tensor.
inline std::optional<std::pair<int64_t, int64_t>> run_of(const tensorflow::TensorSlice& slice, const tensorflow::TensorShape& whole) {
  tensorflow::TensorShape shape;
  if (!checkpoints::shape_of(slice, whole, &shape).ok()) return std::nullopt;
  int64_t first = 0, count = 1;
  for (int d = 0; d < whole.dims(); ++d) {
    if (count > 1 && shape.dim_size(d) != whole.dim_size(d)) return std::nullopt;
    first = first * whole.dim_size(d) + slice.start(d), count *= shape.dim_size(d);
  }
  return std::pair(first, count);
}

}  // namespace tfraw::bundle_data

namespace tfraw::bundles {

// Reads the tensors of a checkpoint by name. Threads can share it.
class CheckpointBundle {
 public:
  explicit CheckpointBundle(const std::string& prefix) : prefix_(prefix), reader_(tensorflow::Env::Default(), prefix) {
    if (!reader_.status().ok()) fail_in("the index", reader_.status());
    for (reader_.Seek(""); reader_.Valid(); reader_.Next()) entries_.emplace_hint(entries_.end(), reader_.key(), reader_.value());
    // The cursor passes over a damaged block, and would seem to have fewer tensors.
    if (const tensorflow::Status status = fields::bundle_cursor(reader_)->status(); !status.ok()) fail_in("the index", status);
    header_.ParseFromString(entries_[""]);
  }

  // In order. Before them the index has its header, and the keys of slices, which start with a NUL.
  std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (auto entry = entries_.lower_bound("\1"); entry != entries_.end(); ++entry) names.push_back(entry->first);
    return names;
  }

  tensorflow::DataType dtype(const std::string& name) const { return entry_of(name).dtype(); }
  tensorflow::TensorShape shape(const std::string& name) const { return tensorflow::TensorShape(entry_of(name).shape()); }

  // A new tensor.
  tensorflow::Tensor read(const std::string& name) const {
    const tensorflow::BundleEntryProto entry = entry_of(name);
    const auto runs = plain_runs(name, entry);
    if (runs.empty()) {
      tensorflow::Tensor tensor;
      const std::lock_guard<std::mutex> lock(mutex_);
      if (const tensorflow::Status status = checkpoints::read(reader_, name, nullptr, &tensor); !status.ok()) fail_in(name, status);
      return tensor;
    }
    tensorflow::Tensor tensor = checkpoints::allocated(entry.dtype(), tensorflow::TensorShape(entry.shape()));
    char* const data = static_cast<char*>(tensorflow::DMAHelper::base(&tensor));
    bundle_data::ask_for_huge_pages(data, tensor.TotalBytes());
    for (const auto& [start, run] : runs) {
      const tensorflow::Status status = bundle_data::read_run(file_of(run.shard, name).get(), run, data + start);
      if (!status.ok()) fail_in(name, status);
    }
    return tensor;
  }

  // Writes a copy of the index that looks for its data under the names of another number of shards.
  void write_index(const std::string& path, int shard_count) const {
    require(shard_count >= header_.num_shards(), "an index cannot have fewer shards than its data");
    tensorflow::BundleHeaderProto header = header_;
    header.set_num_shards(shard_count);
    std::unique_ptr<tensorflow::WritableFile> file;
    require_ok(tensorflow::Env::Default()->NewWritableFile(path, &file));
    tensorflow::table::Options options;
    options.compression = tensorflow::table::kNoCompression;
    tensorflow::table::TableBuilder table(options, file.get());
    for (const auto& [key, value] : entries_) table.Add(key, key.empty() ? header.SerializeAsString() : value);
    require_ok(table.Finish());
    require_ok(file->Close());
  }

 private:
  CheckpointBundle(const CheckpointBundle&) = delete;

  [[noreturn]] void fail_in(const std::string& part, const tensorflow::Status& status) const {
    const auto code = absl::IsOutOfRange(status) ? absl::StatusCode::kDataLoss : status.code();
    fail_with_code(static_cast<int>(code), "cannot read " + part + " of the checkpoint " + prefix_ + ": " + std::string(status.message()));
  }

  tensorflow::BundleEntryProto entry_of(const std::string& name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end() || name.empty()) fail_in(name, absl::NotFoundError("it has no such tensor"));
    tensorflow::BundleEntryProto entry;
    if (!entry.ParseFromString(found->second) || !tensorflow::TensorShape::IsValid(entry.shape())) {
      fail_in(name, absl::DataLossError("its entry in the index is corrupt"));
    }
    return entry;
  }

  // By their place in the tensor: the runs whose bytes, as they are in the files, make up the whole of it. Empty if
  // it is not so simple, and BundleReader has to do it.
  std::map<int64_t, bundle_data::Run> plain_runs(const std::string& name, const tensorflow::BundleEntryProto& entry) const {
    const int64_t element_size = tensorflow::DataTypeCanUseMemcpy(entry.dtype()) ? tensorflow::DataTypeSize(entry.dtype()) : 0;
    if (!element_size || (header_.endianness() == header_.LITTLE) != tsl::port::kLittleEndian) return {};
    const tensorflow::TensorShape whole(entry.shape());
    tensors::require_room_for(entry.dtype(), whole);
    std::map<int64_t, bundle_data::Run> runs;
    if (entry.slices().empty()) runs.emplace(0, entry);
    for (const auto& proto : entry.slices()) {
      const tensorflow::TensorSlice slice(proto);
      const auto run = bundle_data::run_of(slice, whole);
      if (!run) return {};
      const auto part = entry_of(tensorflow::checkpoint::EncodeTensorNameSlice(name, slice));
      if (part.dtype() != entry.dtype() || part.size() != run->second * element_size) return {};
      if (run->second && !runs.emplace(run->first * element_size, part).second) return {};
    }
    int64_t end = 0;
    for (const auto& [start, run] : runs) {
      if (start != end) return {};
      end += run.size;
    }
    if (end != whole.num_elements() * element_size) return {};
    return runs;
  }

  // Only a few stay open, since there can be more shards than a process may have files.
  std::shared_ptr<const tensorflow::RandomAccessFile> file_of(int shard, const std::string& name) const {
    constexpr size_t kMostOpen = 64;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = files_.find(shard); found != files_.end()) return found->second;
    if (files_.size() >= kMostOpen) files_.clear();
    std::unique_ptr<tensorflow::RandomAccessFile> file;
    const std::string path = tensorflow::DataFilename(prefix_, shard, header_.num_shards());
    if (const auto status = tensorflow::Env::Default()->NewRandomAccessFile(path, &file); !status.ok()) fail_in(name, status);
    return files_[shard] = std::move(file);
  }

  const std::string prefix_;
  std::map<std::string, std::string> entries_;
  tensorflow::BundleHeaderProto header_;
  mutable std::mutex mutex_;
  mutable tensorflow::BundleReader reader_;
  mutable std::map<int, std::shared_ptr<const tensorflow::RandomAccessFile>> files_;
};

}  // namespace tfraw::bundles
#endif
