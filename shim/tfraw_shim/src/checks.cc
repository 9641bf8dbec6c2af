// What turns a failed check into an error. A build without TensorFlow's headers has no use for it.

#ifdef LogMessageFatal

namespace tfraw::checks {

Fatal::Fatal(const char* file, int line, std::string_view condition)
    : file_(file), line_(line), text_(new std::ostringstream) {
  if (!condition.empty()) *text_ << "Check failed: " << condition << ' ';
}

Fatal::~Fatal() noexcept(false) {
  const std::unique_ptr<std::ostream> owned(text_);
  std::string text = static_cast<std::ostringstream*>(text_)->str();
  text.erase(text.find_last_not_of(' ') + 1);
  const char* slash = std::strrchr(file_, '/');
  fail(TFRAW_ERROR_VALUE, text + " (" + (slash ? slash + 1 : file_) + ":" + std::to_string(line_) + ")");
}

// Inline accessors such as Tensor::flat<T>() leave their checks to private members in the library. The shim exports
// only its thunks, so these definitions serve its own calls alone. They go by linker name, which does no harm in a
// release that has no such member.
using tensorflow::DataType;
using tensorflow::Tensor;
using tensorflow::TensorShape;

void same_type(const Tensor&, DataType) asm("_ZNK10tensorflow6Tensor9CheckTypeENS_8DataTypeE");
void aligned_type(const Tensor&, DataType) asm("_ZNK10tensorflow6Tensor21CheckTypeAndIsAlignedENS_8DataTypeE");
void single_element(const Tensor&) asm("_ZNK10tensorflow6Tensor30CheckIsAlignedAndSingleElementEv");
void rank(const TensorShape&, int) asm("_ZNK10tensorflow11TensorShape14CheckDimsEqualEi");
void highest_rank(const TensorShape&, int) asm("_ZNK10tensorflow11TensorShape15CheckDimsAtMostEi");
void bad_element(int, int) asm("_ZN6google8protobuf8internal27LogIndexOutOfBoundsAndAbortEii");

void same_type(const Tensor& tensor, DataType wanted) {
  if (tensor.dtype() == wanted) return;
  using tensorflow::DataTypeString;
  fail(TFRAW_ERROR_TYPE, "the tensor holds " + DataTypeString(tensor.dtype()) + ", not " + DataTypeString(wanted));
}

void aligned_type(const Tensor& tensor, DataType wanted) {
  same_type(tensor, wanted);
  require(tensor.IsAligned(), "the tensor is not aligned: use a deep copy of it");
}

void single_element(const Tensor& tensor) {
  require(tensor.IsAligned(), "the tensor is not aligned: use a deep copy of it");
  require(tensor.NumElements() == 1, "the tensor must have exactly one element");
}

void rank(const TensorShape& shape, int wanted) {
  if (shape.dims() == wanted) return;
  fail(TFRAW_ERROR_VALUE, "the shape " + shape.DebugString() + " must have the rank " + std::to_string(wanted));
}

void highest_rank(const TensorShape& shape, int limit) {
  if (shape.dims() <= limit) return;
  fail(TFRAW_ERROR_VALUE, "the shape " + shape.DebugString() + " must have a rank of at most " + std::to_string(limit));
}

void bad_element(int index, int size) { fail_index(index, size); }

}  // namespace tfraw::checks

// Likewise for reading a StatusOr that holds an error. These names change with Abseil's release.
#if __has_include("absl/status/statusor.h")
#include "absl/status/statusor.h"

void absl::internal_statusor::Helper::Crash(const absl::Status& status) {
  tfraw::fail_with_code(static_cast<int>(status.code()), tfraw::message_of(status, 0));
}

void absl::internal_statusor::ThrowBadStatusOrAccess(absl::Status status) { Helper::Crash(status); }
#endif
#endif
