// What a file that is written in another language derives from. RandomAccessFile::Read itself answers with a view
// into its caller's buffer, which no callback can give.
#pragma once

#include "tensorflow/core/platform/file_system.h"
#include "tfraw_shim/core.h"

#if __has_include("absl/status/statusor.h")
#include "absl/status/statusor.h"

namespace tfraw::sources {

class FileSource : public tensorflow::RandomAccessFile {
 public:
  // Up to n bytes from this offset: fewer only at the end of the file.
  virtual absl::StatusOr<std::string> Read(uint64_t offset, size_t n) const = 0;

  absl::Status Read(uint64_t offset, size_t n, absl::string_view* result, char* scratch) const final {
    *result = {};
    const absl::StatusOr<std::string> data = Read(offset, n);
    if (!data.ok()) return data.status();
    if (data->size() > n) return absl::InternalError("Read gave more bytes than were asked for");
    *result = {scratch, data->copy(scratch, n)};
    return data->size() < n ? absl::OutOfRangeError("Read fewer bytes than requested") : absl::OkStatus();
  }

#ifdef TF_CORD_SUPPORT
  absl::Status Read(uint64_t offset, size_t n, absl::Cord* cord) const final {
    std::string scratch(n, '\0');
    absl::string_view data;
    const absl::Status status = Read(offset, n, &data, scratch.data());
    cord->Append(data);
    return status;
  }
#endif
};

}  // namespace tfraw::sources
#endif
