// For an add-on: what it registers while it loads. A failure becomes an error that its loader can ask for, where
// TensorFlow would abort. An op that is there with the same definition gets the new kernels, shape function and gradient.

#include <map>

#include "tfraw_shim/running_calls.h"

namespace {
tfraw_error* first_failure = nullptr;

struct Registrations {
  static Registrations& get() {
    static auto* const all = new Registrations;
    return *all;
  }

  void make(const std::string& op, std::function<void()> step) {
    step();
    ops += op + ' ';
    steps.push_back(std::move(step));
  }

  std::string ops;
  std::vector<std::function<void()>> steps;
  std::map<std::string, int> raised_by;  // By op: what is added to the priorities of its kernels.
};
}  // namespace

// The state of running calls is in libtfraw.so.
namespace tfraw {

tfraw_error*& failures_here() noexcept { return RunningCalls::shared().on_this_thread(); }

Waiting::Waiting(tfraw_error** out, bool takes_callable) noexcept
    : Running(out), takes_callable_(takes_callable), began_(RunningCalls::shared().begin_wait(takes_callable)) {}

Waiting::~Waiting() { RunningCalls::shared().end_wait(takes_callable_, began_); }

}  // namespace tfraw

// Null if nothing failed. The caller frees it.
TFRAW_API tfraw_error* tfraw_addon_failure() { return std::exchange(first_failure, nullptr); }

// The ops for which it has registered something, with a space after each.
TFRAW_API const char* tfraw_addon_ops() { return Registrations::get().ops.c_str(); }

// Takes its ops back from a later add-on.
TFRAW_API void tfraw_addon_register_again() {
  Registrations::get().raised_by.clear();
  for (const auto& step : Registrations::get().steps) step();
}

#if defined(LogMessageFatal) && __has_include("tensorflow/core/framework/registration/registration.h")
#include "tensorflow/cc/framework/grad_op_registry.h"
#include "tfraw_shim/guards/registries.h"

// TensorFlow's own way to add a kernel is hidden behind the one below. This thunk of the base reaches it.
extern "C" [[gnu::weak]] void tfraw_OpRegistry__add_kernel(const void* kernel, const char* class_name, void* factory, tfraw_error**);

// Like those of checks.cc, the definitions below serve the add-on's own calls alone.

// What REGISTER_OP ends in.
tensorflow::InitOnStartupMarker tensorflow::register_op::OpDefBuilderWrapper::operator()() try {
  OpRegistrationData made;
  tfraw::require_ok(builder_.Finalize(&made));
  Registrations::get().make(made.op_def.name(), [made] {
    const OpRegistrationData* known = OpRegistry::Global()->LookUp(made.op_def.name());
    if (!known) {
      const OpRegistry::OpRegistrationDataFactory factory = [&](OpRegistrationData* data) { return *data = made, Status(); };
      return tfraw::registries::register_op(*OpRegistry::Global(), factory);
    }
    if (!OpDefEqual(known->op_def, made.op_def)) {
      tfraw::fail(TFRAW_ERROR_VALUE, "an op named " + made.op_def.name() +
                                         " is already registered with another definition, which TensorFlow cannot forget: " +
                                         SummarizeOpDef(known->op_def) + ". Choose another name, or restart the process");
    }
    // The old one is never destroyed, since another thread may be inside it.
    const_cast<OpRegistrationData*>(known)->shape_inference_fn.swap(*new OpShapeInferenceFn(made.shape_inference_fn));
  });
  return {};
} catch (...) {
  tfraw::report(first_failure ? nullptr : &first_failure);
  return {};
}

// What REGISTER_KERNEL_BUILDER ends in. TensorFlow cannot forget a kernel, and refuses to choose between two of one
// priority, so a replacement goes above all that are there.
void tensorflow::kernel_factory::OpKernelRegistrar::InitInternal(const KernelDef* kernel_def, StringPiece class_name,
                                                                 std::unique_ptr<OpKernelFactory> factory) try {
  const std::shared_ptr<const KernelDef> def(kernel_def);
  if (first_failure) return;
  Registrations::get().make(def->op(), [def, name = std::string(class_name), factory = factory.release()] {
    constexpr int kReplacement = 1000;  // No other kernel has such a priority.
    const auto [raised_by, is_first] = Registrations::get().raised_by.emplace(def->op(), 0);
    if (is_first) {
      const KernelList known = GetRegisteredKernelsForOp(def->op());
      for (const KernelDef& other : known.kernel()) {
        const bool is_rival = other.priority() == def->priority() || other.priority() >= kReplacement / 2;
        if (is_rival && other.device_type() == def->device_type()) {
          raised_by->second = std::max(raised_by->second, std::max(other.priority(), 0) + kReplacement);
        }
      }
    }
    KernelDef raised = *def;
    raised.set_priority(def->priority() + raised_by->second);
    tfraw::require(tfraw_OpRegistry__add_kernel, "this build has no OpRegistry");
    tfraw_OpRegistry__add_kernel(&raised, name.c_str(), factory, first_failure ? nullptr : &first_failure);
  });
} catch (...) {
  tfraw::report(first_failure ? nullptr : &first_failure);
}

// What REGISTER_GRADIENT_OP ends in.
bool tensorflow::ops::GradOpRegistry::Register(const std::string& op, GradFunc function) {
  if (!first_failure) Registrations::get().make(op, [this, op, function] { registry_[op] = function; });
  return true;
}
#endif
