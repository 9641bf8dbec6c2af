// Makes a CHECK that fails inside TensorFlow's libraries throw, where a thunk will catch it.
//
// Each begins by constructing a fatal log message, which the libraries call by name. That call may throw, so the
// compiler has left the code that runs destructors and releases locks. Once the message exists, nothing can unwind.

#ifdef LogMessageFatal
#include <cxxabi.h>

#include "tfraw_shim/call_slots.h"
#include "tfraw_shim/catching.h"
#include "tfraw_shim/frames.h"
#include "tfraw_shim/redirects.h"

namespace tfraw::checks {
namespace {

// These hand work to other threads, and do some on their own meanwhile. Unwinding would destroy locals that the others use.
constexpr std::string_view kSchedulers[] = {
    "Eigen::ThreadPoolDevice::parallelFor(",
    "::EvalParallelContext<",
    "::thread::ThreadPool::ParallelFor(",
    "::thread::ThreadPool::ParallelForFixedBlockSizeScheduling(",
    "::thread::ThreadPool::ParallelForWithWorkerId(",
    "tensorflow::Shard(",
    "tensorflow::Sharder::Do(",
    "tensorflow::Executor::Run(",
    "tensorflow::Executor::RunAsync(",
    "tensorflow::GraphRunner::Run(",
    "tensorflow::DirectSession::Run(",
    "tensorflow::DirectSession::RunCallable(",
    "tensorflow::DirectSession::RunInternal(",
    "tensorflow::DirectSession::PRun(",
    "tensorflow::DirectSession::PRunSetup(",
    "tensorflow::MasterSession::Run(",
    "tensorflow::MasterSession::RunCallable(",
    "tensorflow::FunctionLibraryRuntimeImpl::Run(",
    "tensorflow::FunctionLibraryRuntimeImpl::RunSync(",
    "tensorflow::ProcessFunctionLibraryRuntime::Run(",
    "tensorflow::ProcessFunctionLibraryRuntime::RunSync(",
    "tensorflow::PartitionedCallOp::RunFunction(",
    "tensorflow::KernelAndDeviceFunc::Run(",
};

bool shares_its_stack(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.data(), nullptr, nullptr, nullptr), std::free);
  return name && std::any_of(std::begin(kSchedulers), std::end(kSchedulers), [&](std::string_view scheduler) {
    return std::strstr(name.get(), scheduler.data());
  });
}

// Whether the calls that led here came in through the shim, and not from TensorFlow's own Python, or on its threads.
bool thunk_will_catch() {
  bool is_in_shim = false, met_tensorflow = false;
  frames::walk([&](const frames::Frame& frame) {
    if (frame.is_tensorflow || frame.is_shim) is_in_shim = frame.is_shim;
    met_tensorflow |= frame.is_tensorflow;
    if (frame.is_shim && met_tensorflow && Catching::is_on()) return false;
    return frame.is_shim || (frame.is_tensorflow && !shares_its_stack(frame.symbol));
  });
  return is_in_shim;
}

// The replacement for one constructor. Those with the same parameters differ in `number`.
template <int number, class... Condition>
struct Constructor {
  static inline void (*original)(void*, const char*, int, Condition...) = nullptr;

  static void replacement(void* message, const char* file, int line, Condition... condition) {
    if (!thunk_will_catch()) return original(message, file, line, condition...);
    Fatal(file, line, condition...) << (sizeof...(condition) ? "" : "TensorFlow met a fatal error");
  }

  static redirects::Redirect named(std::string name) { return {std::move(name), &replacement, original}; }
};

#define TFRAW_TEXT(name) #name
#define TFRAW_EXPANDED_TEXT(name) TFRAW_TEXT(name)

template <int number>
void add_class(std::vector<redirects::Redirect>& wanted, const std::string& name) {
  const std::string start = "_ZN" + name + "C1EPKci";
  wanted.push_back(Constructor<number>::named(start));
  wanted.push_back(Constructor<number, const char*>::named(start + "S4_"));
  wanted.push_back(Constructor<number, std::string_view>::named(start + "St17basic_string_viewIcSt11char_traitsIcEE"));
}

[[gnu::constructor]] void install() {
  std::vector<redirects::Redirect> wanted;
  add_class<0>(wanted, "10tensorflow8internal15LogMessageFatal");
  add_class<1>(wanted, "3tsl8internal15LogMessageFatal");
#ifdef ABSL_OPTION_INLINE_NAMESPACE_NAME
  const std::string release = TFRAW_EXPANDED_TEXT(ABSL_OPTION_INLINE_NAMESPACE_NAME);
  const std::string abseil = "4absl" + std::to_string(release.size()) + release + "12log_internal";
  add_class<2>(wanted, abseil + "15LogMessageFatal");
  add_class<3>(wanted, abseil + "22LogMessageQuietlyFatal");
#endif
  redirects::install(wanted);
}

}  // namespace
}  // namespace tfraw::checks
#endif
