// TFRecord files, many records in one call. A record is its size, a checksum, its bytes, and a checksum of those.
#pragma once

#if __has_include("tensorflow/core/framework/node_properties.h") && __has_include("external/zlib/zlib.h")
#include <optional>

#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/platform/raw_coding.h"
#include "tfraw_shim/helpers/checksums.h"
#include "tfraw_shim/helpers/record_streams.h"

namespace tfraw::record_frames {

constexpr size_t kHeader = sizeof(uint64_t) + sizeof(uint32_t), kFooter = sizeof(uint32_t);

inline bool has_checksum(const char* data, size_t size, const char* stored) {
  return checksums::masked(data, size) == tensorflow::core::DecodeFixed32(stored);
}

template <class Number>
void store(char* place, Number number) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  std::memcpy(place, &number, sizeof(number));
}

inline bool is_header(const char* data) { return has_checksum(data, sizeof(uint64_t), data + sizeof(uint64_t)); }

// Nothing if the file is empty, or its start is damaged.
inline std::optional<std::string> compression_of(const tensorflow::RandomAccessFile& file) {
  char start[kHeader] = {};
  const size_t size = record_streams::PlainSource(file).read(start, kHeader);
  if (!size) return std::nullopt;
  if (size == kHeader && is_header(start)) return "";
  if (std::string_view(start, 2) == "\x1f\x8b") return "GZIP";
  for (const char* compression : {"ZLIB", "SNAPPY"}) {
    try {
      const auto source = record_streams::source_for(file, compression);
      std::string header(1, 0);
      if (!source->read(header.data(), 1)) return compression;  // It has no records.
      source->append_exactly(header, kHeader - 1);
      if (is_header(header.data())) return compression;
    } catch (const record_streams::Damage&) {
    }
  }
  return std::nullopt;
}

// For a file that has none of TensorFlow's compressions.
inline void refuse_other_compression(const tensorflow::RandomAccessFile& file, const std::string& path) {
  constexpr std::pair<std::string_view, const char*> kMarks[] = {
      {"BZh", "bzip2"}, {"\xfd" "7zXZ", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\x04\x22\x4d\x18", "lz4"}, {"PK\3\4", "zip"}};
  char start[kHeader] = {};
  record_streams::PlainSource(file).read(start, kHeader);
  for (const auto& [mark, name] : kMarks) {
    if (mark != std::string_view(start, mark.size())) continue;
    fail(TFRAW_ERROR_VALUE, path + " is compressed with " + name + ", which TensorFlow cannot read. Decompress it first");
  }
}

}  // namespace tfraw::record_frames

namespace tfraw::records {

// Reads a TFRecord file from its start to its end.
class RecordBatchReader {
 public:
  // The file shows its compression. One that is named here, as GZIP, ZLIB or SNAPPY, must be that one.
  explicit RecordBatchReader(const std::string& path, const std::string& compression = "") : path_(path) {
    record_streams::require_known(compression);
    require_ok(tensorflow::Env::Default()->NewRandomAccessFile(path, &file_));
    const auto found = record_frames::compression_of(*file_);
    if (!found) record_frames::refuse_other_compression(*file_, path);
    compression_ = found.value_or(compression);
    if (!compression.empty() && compression != compression_) {
      fail(TFRAW_ERROR_VALUE, path + (compression_.empty() ? " is not compressed" : " is compressed with " + compression_) +
                                  ", but was opened as " + compression);
    }
    source_ = record_streams::source_for(*file_, compression_);
  }

  // The next records as a vector of strings, which is empty at the end. Damage is a DATA_LOSS error with the offset,
  // and comes once all the records before it have been given.
  tensorflow::Tensor read() {
    if (failure_) std::rethrow_exception(failure_);
    std::vector<tensorflow::tstring> records;
    try {
      try {
        take_batch(records);
      } catch (const record_streams::Damage& damage) {
        const std::string of = compression_.empty() ? "" : " of its data after " + compression_ + " decompression";
        require_ok(absl::DataLossError(path_ + " is " + damage.what + " at offset " + std::to_string(offset_) + of + ", after " +
                                       std::to_string(count_) + " whole records" + (count_ ? "" : ". Is it a TFRecord file?")));
      }
    } catch (...) {
      failure_ = std::current_exception();
      if (records.empty()) throw;
    }
    tensorflow::Tensor batch(tensorflow::DT_STRING, tensorflow::TensorShape({static_cast<int64_t>(records.size())}));
    std::move(records.begin(), records.end(), batch.unaligned_flat<tensorflow::tstring>().data());
    return batch;
  }

 private:
  RecordBatchReader(const RecordBatchReader&) = delete;

  void take_batch(std::vector<tensorflow::tstring>& records) {
    using namespace record_frames;
    while (records.empty() || unread_.size() >= kHeader) {
      if (!have(kHeader)) {
        if (unread_.empty()) return;
        throw record_streams::kTruncated;
      }
      const uint64_t size = tensorflow::core::DecodeFixed64(unread_.data());
      if (!is_header(unread_.data()) || size > INT64_MAX) throw record_streams::kCorrupt;
      if (!records.empty() && kHeader + size + kFooter > unread_.size()) return;
      unread_.remove_prefix(kHeader);
      tensorflow::tstring record;
      if (size < window_.size() / 2 && !have(size)) throw record_streams::kTruncated;
      record.assign(unread_.data(), std::min<size_t>(size, unread_.size()));
      unread_.remove_prefix(record.size());
      source_->append_exactly(record, size - record.size());  // A large one goes past the window.
      if (!have(kFooter, size < window_.size() / 2 ? SIZE_MAX : kFooter + kHeader)) throw record_streams::kTruncated;
      if (!has_checksum(record.data(), size, unread_.data())) throw record_streams::kCorrupt;
      unread_.remove_prefix(kFooter);
      records.push_back(std::move(record));
      offset_ += kHeader + size + kFooter, ++count_;
    }
  }

  // Whether the window has this many bytes, once it has been filled if need be.
  bool have(size_t size, size_t most_to_read = SIZE_MAX) {
    while (unread_.size() < size) {
      const size_t kept = unread_.size();
      if (kept) std::memmove(window_.data(), unread_.data(), kept);
      const size_t added = source_->read(window_.data() + kept, std::min(window_.size() - kept, most_to_read));
      unread_ = {window_.data(), kept + added};
      if (!added) return false;
    }
    return true;
  }

  const std::string path_;
  std::string compression_;
  std::unique_ptr<tensorflow::RandomAccessFile> file_;
  std::unique_ptr<record_streams::Source> source_;
  std::vector<char> window_ = std::vector<char>(record_streams::kBlockSize);
  std::string_view unread_;
  uint64_t offset_ = 0, count_ = 0;
  std::exception_ptr failure_;
};

// Writes a TFRecord file in place. The file is whole only after `finish`.
class RecordBatchWriter {
 public:
  // The compression is GZIP, ZLIB, SNAPPY or empty.
  explicit RecordBatchWriter(const std::string& path, const std::string& compression = "")
      : sink_(std::make_unique<record_streams::Sink>(path, compression)) {}

  // Each element of a string tensor becomes a record.
  void write(const tensorflow::Tensor& records) {
    require(records.dtype() == tensorflow::DT_STRING && records.IsInitialized(), "records must be a tensor of strings", TFRAW_ERROR_TYPE);
    const auto strings = records.unaligned_flat<tensorflow::tstring>();
    for (int64_t i = 0; i < strings.size(); ++i) write_one({strings(i).data(), strings(i).size()});
  }

  void write_one(tensorflow::StringPiece record) {
    using namespace record_frames;
    char header[kHeader], footer[kFooter];
    store<uint64_t>(header, record.size());
    store(header + sizeof(uint64_t), checksums::masked(header, sizeof(uint64_t)));
    store(footer, checksums::masked(record.data(), record.size()));
    auto sink = take_sink();
    sink->append({header, kHeader}), sink->append({record.data(), record.size()}), sink->append({footer, kFooter});
    sink_ = std::move(sink);
  }

  void finish() { take_sink()->close(); }

 private:
  RecordBatchWriter(const RecordBatchWriter&) = delete;

  // After an error it is gone, so no record can follow half of another.
  std::unique_ptr<record_streams::Sink> take_sink() {
    require(sink_ != nullptr, "this writer is finished, or has failed");
    return std::move(sink_);
  }

  std::unique_ptr<record_streams::Sink> sink_;
};

}  // namespace tfraw::records
#endif
