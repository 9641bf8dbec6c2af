// For an add-on: what goes wrong while it loads becomes an error that its loader can ask for, where TensorFlow would abort.

#include "tfraw_shim/running_calls.h"

namespace {
tfraw_error* first_failure = nullptr;
}

// The state of running calls is in libtfraw.so.
namespace tfraw {

tfraw_error*& failures_here() noexcept { return RunningCalls::shared().on_this_thread(); }

Waiting::Waiting(tfraw_error** out, bool takes_callable) noexcept
    : Running(out), takes_callable_(takes_callable), began_(RunningCalls::shared().begin_wait(takes_callable)) {}

Waiting::~Waiting() { RunningCalls::shared().end_wait(takes_callable_, began_); }

}  // namespace tfraw

// Null if nothing failed. The caller frees it.
TFRAW_API tfraw_error* tfraw_addon_failure() { return std::exchange(first_failure, nullptr); }

#if defined(LogMessageFatal) && __has_include("tensorflow/core/framework/registration/registration.h")
#include "tfraw_shim/guards/registries.h"

// What REGISTER_OP ends in. Like those of checks.cc, this definition serves the add-on's own calls alone.
tensorflow::InitOnStartupMarker tensorflow::register_op::OpDefBuilderWrapper::operator()() try {
  const OpRegistry::OpRegistrationDataFactory factory = [this](OpRegistrationData* data) {
    return builder_.Finalize(data);
  };
  tfraw::registries::register_op(*OpRegistry::Global(), factory);
  return {};
} catch (...) {
  tfraw::report(first_failure ? nullptr : &first_failure);
  return {};
}
#endif
