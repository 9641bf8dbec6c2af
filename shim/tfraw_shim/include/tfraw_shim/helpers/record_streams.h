// The bytes of a TFRecord file, through its compression.
//
// TensorFlow's own streams take a compressed file that was cut short for one that has ended, compress on one thread,
// and write Snappy blocks that its reader finds too large. So these call the zlib and the Snappy in its library.
#pragma once

#if __has_include("tensorflow/core/framework/node_properties.h") && __has_include("external/zlib/zlib.h")
#include <deque>
#include <future>

#include "external/zlib/zlib.h"
#include "tensorflow/core/platform/cpu_info.h"
#include "tensorflow/core/platform/env.h"
#include "tensorflow/core/platform/snappy.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/helpers/output_files.h"

namespace tfraw::record_streams {

constexpr size_t kBlockSize = 128 << 10;  // It stays in the processor's cache.

// What is wrong with the file. The reader adds where.
struct Damage {
  const char* what;
};
constexpr Damage kTruncated{"truncated"}, kCorrupt{"corrupt"};

inline void require_known(const std::string& compression) {
  require(compression.empty() || compression == "GZIP" || compression == "ZLIB" || compression == "SNAPPY",
          "the compression must be GZIP, ZLIB, SNAPPY or none");
}

inline std::string big_endian(uint32_t n) { return {char(n >> 24), char(n >> 16), char(n >> 8), char(n)}; }
inline std::string little_endian(uint32_t n) { return {char(n), char(n >> 8), char(n >> 16), char(n >> 24)}; }

class Source {
 public:
  virtual ~Source() = default;
  // Up to `size` bytes, and none only at the end. Throws Damage.
  virtual size_t read(char* data, size_t size) = 0;

  // The buffer grows with what is there, since the size comes from the file.
  template <class String>
  void append_exactly(String& data, size_t size) {
    for (size_t filled = data.size(), end = filled + size; filled < end;) {
      if (filled == data.size()) resize(data, std::min(end, 2 * filled + (64 << 20)));
      const size_t count = read(&data[filled], data.size() - filled);
      if (!count) throw kTruncated;
      filled += count;
    }
  }

 private:
  static void resize(std::string& data, size_t size) { data.resize(size); }
  static void resize(tensorflow::tstring& data, size_t size) { data.resize_uninitialized(size); }
};

class PlainSource final : public Source {
 public:
  explicit PlainSource(const tensorflow::RandomAccessFile& file) : file_(file) {}

  size_t read(char* data, size_t size) override {
    tensorflow::StringPiece result;
    const tensorflow::Status status = file_.Read(offset_, size, &result, data);
    if (!absl::IsOutOfRange(status)) require_ok(status);
    if (!result.empty() && result.data() != data) std::memmove(data, result.data(), result.size());
    offset_ += result.size();
    return result.size();
  }

 private:
  const tensorflow::RandomAccessFile& file_;
  uint64_t offset_ = 0;
};

// GZIP or ZLIB, also several streams one after another.
class InflatingSource final : public Source {
 public:
  explicit InflatingSource(const tensorflow::RandomAccessFile& file) : file_(file), input_(kBlockSize) {
    constexpr int kEitherHeader = 32;
    require(inflateInit2(&stream_, MAX_WBITS + kEitherHeader) == Z_OK, "zlib has no memory", TFRAW_ERROR_MEMORY);
  }
  ~InflatingSource() override { inflateEnd(&stream_); }

  size_t read(char* data, size_t size) override {
    const uInt room = std::min<size_t>(size, 1 << 30);
    stream_.next_out = reinterpret_cast<Bytef*>(data), stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (is_corrupt_) throw kCorrupt;
      if (!stream_.avail_in) {
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = file_.read(input_.data(), input_.size());
        if (!stream_.avail_in && !is_in_stream_) return 0;
      }
      const int outcome = inflate(&stream_, Z_NO_FLUSH);
      if (outcome == Z_BUF_ERROR) throw kTruncated;
      is_in_stream_ = outcome != Z_STREAM_END;
      is_corrupt_ = (is_in_stream_ ? outcome : inflateReset(&stream_)) != Z_OK;
    }
    return room - stream_.avail_out;
  }

 private:
  PlainSource file_;
  std::vector<char> input_;
  z_stream stream_{};
  bool is_in_stream_ = false, is_corrupt_ = false;
};

// Blocks, each after its size in four bytes.
class SnappySource final : public Source {
 public:
  explicit SnappySource(const tensorflow::RandomAccessFile& file) : file_(file) {}

  size_t read(char* data, size_t size) override {
    while (taken_ == block_.size()) {
      if (!read_block()) return 0;
    }
    const size_t count = block_.copy(data, size, taken_);
    taken_ += count;
    return count;
  }

 private:
  bool read_block() {
    constexpr size_t kBestRatio = 32;  // More than the format allows.
    std::string header(1, 0), packed;
    if (!file_.read(header.data(), 1)) return false;
    file_.append_exactly(header, 3);
    size_t size = 0;
    for (const unsigned char byte : header) size = size << 8 | byte;
    file_.append_exactly(packed, size);
    if (!tsl::port::Snappy_GetUncompressedLength(packed.data(), packed.size(), &size) || size > kBestRatio * packed.size()) throw kCorrupt;
    block_.resize(size), taken_ = 0;
    if (!tsl::port::Snappy_Uncompress(packed.data(), packed.size(), block_.data())) throw kCorrupt;
    return true;
  }

  PlainSource file_;
  std::string block_;
  size_t taken_ = 0;
};

inline std::unique_ptr<Source> source_for(const tensorflow::RandomAccessFile& file, const std::string& compression) {
  if (compression.empty()) return std::make_unique<PlainSource>(file);
  if (compression == "SNAPPY") return std::make_unique<SnappySource>(file);
  return std::make_unique<InflatingSource>(file);
}

// Gathers bytes into blocks. For GZIP and ZLIB, threads compress one each, and the results join into a single stream.
class Sink {
 public:
  Sink(const std::string& path, const std::string& compression)
      : is_gzip_(compression == "GZIP"), deflates_(is_gzip_ || compression == "ZLIB"), is_plain_(compression.empty()) {
    require_known(compression);
    file_ = output_files::open(path);
    checksum_ = is_gzip_ ? 0 : 1;
    if (deflates_) put(is_gzip_ ? std::string_view("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10) : "\x78\x9c");
  }

  void append(std::string_view data) {
    while (block_.size() + data.size() >= kBlockSize) {
      if (is_plain_ && block_.empty()) {  // Always whole blocks, for which Linux takes large pages.
        const size_t whole = data.size() - data.size() % kBlockSize;
        put(data.substr(0, whole)), data.remove_prefix(whole);
      } else {
        const size_t room = kBlockSize - block_.size();
        block_.append(data.substr(0, room)), data.remove_prefix(room);
        end_block(false);
      }
    }
    block_.append(data);
  }

  void close() {
    end_block(true);
    if (deflates_) put(is_gzip_ ? little_endian(checksum_) + little_endian(size_) : big_endian(checksum_));
    require_ok(file_->Close());
  }

 private:
  struct Deflated {
    std::string bytes;
    uLong checksum;
    size_t plain_size;
  };

  // `history` is the text before the block, to which it may refer.
  static Deflated deflated(std::string history, std::string block, bool is_gzip, bool is_last) {
    const auto bytes_of = [](std::string& text) { return reinterpret_cast<Bytef*>(text.data()); };
    constexpr int kMemoryLevel = 9, kRoomForFlush = 16;
    std::string packed(compressBound(block.size()) + block.size() / 8 + kRoomForFlush, 0);
    z_stream stream{};
    require(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) == Z_OK,
            "zlib has no memory", TFRAW_ERROR_MEMORY);
    deflateSetDictionary(&stream, bytes_of(history), history.size());
    stream.next_in = bytes_of(block), stream.avail_in = block.size();
    stream.next_out = bytes_of(packed), stream.avail_out = packed.size();
    deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    deflateEnd(&stream);
    require(stream.avail_out > 0, "zlib has made a block larger than it may", TFRAW_ERROR_EXCEPTION);
    packed.resize(packed.size() - stream.avail_out);
    return {std::move(packed), is_gzip ? crc32(0, bytes_of(block), block.size()) : adler32(1, bytes_of(block), block.size()), block.size()};
  }

  void end_block(bool is_last) {
    if (deflates_) {
      constexpr size_t kWindow = 1 << MAX_WBITS;
      std::string history = std::exchange(history_, block_.substr(block_.size() - std::min(block_.size(), kWindow)));
      const auto policy = is_last ? std::launch::deferred : std::launch::async;
      pending_.push_back(std::async(policy, deflated, std::move(history), std::move(block_), is_gzip_, is_last));
      for (; pending_.size() > (is_last ? 0 : most_pending_); pending_.pop_front()) {
        const Deflated done = pending_.front().get();
        checksum_ = is_gzip_ ? crc32_combine(checksum_, done.checksum, done.plain_size) : adler32_combine(checksum_, done.checksum, done.plain_size);
        size_ += done.plain_size;
        put(done.bytes);
      }
    } else if (is_plain_) {
      put(block_);
    } else if (std::string packed; !block_.empty()) {
      require(tsl::port::Snappy_Compress(block_.data(), block_.size(), &packed), "this TensorFlow has no Snappy");
      put(big_endian(packed.size()) + packed);
    }
    block_.clear();
  }

  void put(std::string_view data) { require_ok(file_->Append(tensorflow::StringPiece(data.data(), data.size()))); }

  const bool is_gzip_, deflates_, is_plain_;
  const size_t most_pending_ = 2 * std::min(tsl::port::NumSchedulableCPUs(), 8);
  std::unique_ptr<tensorflow::WritableFile> file_;
  std::string block_, history_;
  std::deque<std::future<Deflated>> pending_;
  uLong checksum_;
  uint64_t size_ = 0;
};

}  // namespace tfraw::record_streams
#endif
