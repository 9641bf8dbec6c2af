// Guards for the runtimes of functions.
#pragma once

#include <atomic>

#include "tensorflow/core/common_runtime/function.h"
#include "tensorflow/core/common_runtime/process_function_library_runtime.h"
#include "tfraw_shim/core.h"

namespace tfraw::runtimes {

using Handle = tensorflow::FunctionLibraryRuntime::Handle;

// A runtime counts its handles up from 0, but does not say how far.
class Handles {
 public:
  static void note(Handle handle) {
    for (Handle end = end_; end <= handle && !end_.compare_exchange_weak(end, handle + 1);) continue;
  }

  static Handle end() { return end_; }

 private:
  static inline std::atomic<Handle> end_{0};
};

template <class Runtime>
const tensorflow::FunctionBody* body_of(Runtime& runtime, Handle handle) {
  tensorflow::DataTypeVector types;  // Asking for the body of an unknown handle would log an error.
  return runtime.GetRetTypes(handle, &types).ok() ? runtime.GetFunctionBody(handle) : nullptr;
}

template <class Runtime>
void require_graph(Runtime& runtime, Handle handle) {
  const auto* body = body_of(runtime, handle);
  require(!body || body->graph, "Finalize has freed this function's graph");
}

// Finalize frees the graphs from which a function's executor is made when it first runs. Describing it makes one too.
template <class Runtime>
auto make_executors(Runtime& runtime) -> decltype(void(runtime.device())) {
  for (Handle handle = 0; handle < Handles::end(); ++handle) {
    if (const auto* body = body_of(runtime, handle); body && body->graph) runtime.DebugString(handle);
  }
}

template <class Process>
auto make_executors(Process& process) -> decltype(void(process.GetFLR(""))) {
  if (!process.device_mgr()) return;
  for (const auto* device : process.device_mgr()->ListDevices()) {
    if (auto* runtime = process.GetFLR(device->name())) make_executors(*runtime);
  }
}

}  // namespace tfraw::runtimes
