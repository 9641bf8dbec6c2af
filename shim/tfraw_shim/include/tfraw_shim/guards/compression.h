// A ZlibOutputBuffer works only between Init and Close. Other writers call it too, so it has to check that itself.
#pragma once

#include "tensorflow/core/lib/io/zlib_outputbuffer.h"
#include "tfraw_shim/core.h"

namespace tfraw::compression {

using tensorflow::Status;
using tensorflow::io::ZlibOutputBuffer;

class CheckedBuffer final : public ZlibOutputBuffer {
 public:
  using ZlibOutputBuffer::Append;
  using ZlibOutputBuffer::ZlibOutputBuffer;

  Status Append(tensorflow::StringPiece data) override { return is_open() ? ZlibOutputBuffer::Append(data) : refusal(); }
  Status Flush() override { return is_open() ? ZlibOutputBuffer::Flush() : refusal(); }
  Status Sync() override { return is_open() ? ZlibOutputBuffer::Sync() : refusal(); }

  Status Close() override {
    if (!is_open()) return state_ == kNew ? refusal() : Status();
    const Status status = ZlibOutputBuffer::Close();
    if (status.ok()) state_ = kEnded;
    return status;
  }

  // A failure may drop the stream for good, and would come again anyway.
  Status start() {
    if (state_ == kEnded) return refusal();
    const Status status = Init();
    state_ = status.ok() ? kOpen : kEnded;
    return status;
  }

  bool is_open() const { return state_ == kOpen; }

 private:
  Status refusal() const {
    return tensorflow::errors::FailedPrecondition(state_ == kNew ? "this ZlibOutputBuffer is not open yet: call Init first"
                                                                 : "this ZlibOutputBuffer is closed, or its Init failed");
  }

  enum { kNew, kOpen, kEnded } state_ = kNew;
};

inline Status start(ZlibOutputBuffer& buffer) {
  auto* checked = dynamic_cast<CheckedBuffer*>(&buffer);
  return checked ? checked->start() : buffer.Init();
}

inline bool is_open(const ZlibOutputBuffer& buffer) {
  const auto* checked = dynamic_cast<const CheckedBuffer*>(&buffer);
  return !checked || checked->is_open();
}

}  // namespace tfraw::compression
