// Protobuf only logs that a message is too large, or has text that is not UTF-8. It then gives no bytes, or bytes that
// no parser takes. These guards refuse such a message.
#pragma once

#include <algorithm>
#include <climits>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "google/protobuf/wire_format_lite.h"
#include "tfraw_shim/core.h"

namespace tfraw::serializing {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::MessageLite;

constexpr int kDeepest = 100;  // The limit of every protobuf parser.

template <class Word>
Word word_at(const char* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

// The last word may overlap the one before.
inline bool is_ascii(std::string_view text) {
  const char *at = text.data(), *end = at + text.size();
  if (text.size() < 4) return text.empty() || !((*at | at[text.size() / 2] | end[-1]) & 0x80);
  if (text.size() < 8) return !((word_at<uint32_t>(at) | word_at<uint32_t>(end - 4)) & 0x80808080);
  constexpr uint64_t kHighBits = 0x8080808080808080;
  for (; end - at > 8; at += 8) {
    if (word_at<uint64_t>(at) & kHighBits) return false;
  }
  return !(word_at<uint64_t>(end - 8) & kHighBits);
}

inline bool is_utf8(std::string_view text) {
  using google::protobuf::internal::WireFormatLite;
  return WireFormatLite::VerifyUtf8String(text.data(), text.size(), WireFormatLite::SERIALIZE, "");
}

template <class Field>
auto must_be_utf8(const Field& field, int) -> decltype(field.requires_utf8_validation()) {
  return field.requires_utf8_validation();
}
template <class Field>
bool must_be_utf8(const Field& field, long) {
  return field.file()->syntax() == field.file()->SYNTAX_PROTO3;
}

[[gnu::always_inline]] inline uint64_t take_varint(const char*& at, const char* end) {
  if (at < end && !(*at & 0x80)) return *at++;
  uint64_t number = 0;
  for (int shift = 0; at < end && shift < 64; shift += 7) {
    const unsigned char next = *at++;
    number |= uint64_t{next & 0x7Fu} << shift;
    if (next < 0x80) break;
  }
  return number;
}

// Short ASCII has no invalid text in it, and its lengths of one byte allow fewer than 64 levels. Most fields are such.
inline bool is_plainly_parsable(std::string_view bytes, int depth) {
  return bytes.size() <= 512 && depth + 64 < kDeepest && is_ascii(bytes);
}

// Most fields are declared in the order of their numbers.
inline const FieldDescriptor* field_of(const Descriptor& type, int number) {
  const bool is_in_order = number > 0 && number <= type.field_count() && type.field(number - 1)->number() == number;
  return is_in_order ? type.field(number - 1) : type.FindFieldByNumber(number);
}

// The field at which a parser would give up, or null. Reading the bytes is quicker than reflection or parsing.
inline const FieldDescriptor* unreadable_field(std::string_view bytes, const Descriptor& type, int depth) {
  enum { kVarint, kFixed64, kDelimited, kGroupStart, kGroupEnd, kFixed32 };
  int open_groups = 0;
  for (const char *at = bytes.data(), *end = at + bytes.size(); at < end;) {
    const uint64_t tag = take_varint(at, end), form = tag & 7;
    if (form == kVarint) take_varint(at, end);
    open_groups += (form == kGroupStart) - (form == kGroupEnd);
    const uint64_t size = form == kDelimited ? take_varint(at, end) : form == kFixed64 ? 8 : form == kFixed32 ? 4 : 0;
    const std::string_view value(at, std::min<uint64_t>(size, end - at));
    at += value.size();
    if (form != kDelimited || open_groups || is_plainly_parsable(value, depth)) continue;
    const FieldDescriptor* field = field_of(type, tag >> 3);
    if (field && field->type() == FieldDescriptor::TYPE_MESSAGE) {
      if (const auto* found = depth == kDeepest ? field : unreadable_field(value, *field->message_type(), depth + 1)) return found;
    } else if (field && field->type() == FieldDescriptor::TYPE_STRING && must_be_utf8(*field, 0) && !is_utf8(value)) {
      return field;
    }
  }
  return nullptr;
}

// Why a parser would refuse these bytes of the message, or nothing.
inline std::string flaw_in(std::string_view bytes, const MessageLite& message) {
  const auto* described = is_plainly_parsable(bytes, 0) ? nullptr : dynamic_cast<const google::protobuf::Message*>(&message);
  const FieldDescriptor* field = described ? unreadable_field(bytes, *described->GetDescriptor(), 0) : nullptr;
  if (!field) return {};
  if (field->type() == FieldDescriptor::TYPE_MESSAGE) return "its messages are nested more than 100 deep";
  return "the string field " + std::string(field->full_name()) + " is not valid UTF-8";
}

inline std::string flaw_in_size(size_t size) {
  return size <= INT_MAX ? std::string() : "it takes " + std::to_string(size) + " bytes, and protobuf's limit is 2 GiB";
}

inline std::string refusal(const MessageLite& message, const std::string& flaw) {
  return "this " + std::string(message.GetTypeName()) + " could not be read back: " + flaw;
}

inline void require_no(const std::string& flaw, const MessageLite& message) {
  if (!flaw.empty()) fail(TFRAW_ERROR_VALUE, refusal(message, flaw));
}

inline void require_size(const MessageLite& message) { require_no(flaw_in_size(message.ByteSizeLong()), message); }

inline std::string bytes_of(const MessageLite& message) {
  const size_t size = message.ByteSizeLong();
  require_no(flaw_in_size(size), message);
  std::string bytes(size, '\0');
  message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(bytes.data()));
  require_no(flaw_in(bytes, message), message);
  return bytes;
}

// Where the required fields of a proto2 message count.
inline std::string whole_bytes_of(const MessageLite& message) {
  if (!message.IsInitialized()) require_no("it lacks the required " + message.InitializationErrorString(), message);
  return bytes_of(message);
}

inline void require_parsable(const MessageLite& message) { bytes_of(message); }

// For a function that takes a message among its arguments.
template <class... Arguments>
void require_each_parsable(const Arguments&... arguments) {
  const auto check = [](const auto& argument) {
    if constexpr (std::is_base_of_v<MessageLite, std::decay_t<decltype(argument)>>) require_parsable(argument);
  };
  (check(arguments), ...);
}

}  // namespace tfraw::serializing
