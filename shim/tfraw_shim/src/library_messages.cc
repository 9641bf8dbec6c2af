// Where TensorFlow's libraries serialise a message for the shim, one that could not be read back is refused.
// It is compiled after library_checks.cc, in the same file.

#if defined(LogMessageFatal) && __has_include("tensorflow/c/tf_buffer.h")
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/core/platform/errors.h"
#include "tfraw_shim/guards/serializing.h"
#include "tfraw_shim/redirects.h"

namespace tfraw::serializing {
namespace {

tensorflow::Status (*unchecked_to_buffer)(const MessageLite&, TF_Buffer*);

// The C API fills every TF_Buffer through this.
tensorflow::Status to_buffer(const MessageLite& message, TF_Buffer* buffer) {
  std::string flaw = flaw_in_size(message.ByteSizeLong());
  if (flaw.empty()) {
    const tensorflow::Status status = unchecked_to_buffer(message, buffer);
    if (status.ok()) flaw = flaw_in({static_cast<const char*>(buffer->data), buffer->length}, message);
    if (flaw.empty() || !redirects::is_for_the_shim()) return status;
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
    *buffer = {};
  } else if (!redirects::is_for_the_shim()) {
    return unchecked_to_buffer(message, buffer);
  }
  return absl::InvalidArgumentError(refusal(message, flaw));
}

void refuse_if_too_large(const MessageLite& message) {
  if (message.ByteSizeLong() > INT_MAX && checks::thunk_will_catch()) require_size(message);
}

bool (*unchecked_append)(const MessageLite*, std::string*);
uint8_t* (*unchecked_to_array)(const MessageLite*, uint8_t*);

// Every way into a string ends here. Many callers ignore a failure, as when a list of variants becomes a TensorProto.
bool append(const MessageLite* message, std::string* bytes) {
  if (unchecked_append(message, bytes)) return true;
  refuse_if_too_large(*message);
  return false;
}

// It would write past its array, as in the op SerializeTensor.
uint8_t* to_array(const MessageLite* message, uint8_t* bytes) {
  refuse_if_too_large(*message);
  return unchecked_to_array(message, bytes);
}

[[gnu::constructor]] void install() {
  redirects::install({
      {"_ZN10tensorflow15MessageToBufferERKN6google8protobuf11MessageLiteEP9TF_Buffer", &to_buffer, unchecked_to_buffer},
      {"_ZNK6google8protobuf11MessageLite31SerializeWithCachedSizesToArrayEPh", &to_array, unchecked_to_array},
      {"_ZNK6google8protobuf11MessageLite21AppendPartialToStringEPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", &append,
       unchecked_append},
  });
}

}  // namespace
}  // namespace tfraw::serializing
#endif
