// Makes a CHECK that fails inside TensorFlow's libraries throw, where a thunk will catch it.
//
// Each begins by constructing a fatal log message, which the libraries call by name. That call may throw, so the
// compiler has left the code that runs destructors and releases locks. Once the message exists, nothing can unwind.

#ifdef LogMessageFatal
#include "tfraw_shim/call_slots.h"
#include "tfraw_shim/catching.h"
#include "tfraw_shim/frames.h"

namespace tfraw::checks {
namespace {

// While these run, other threads may use their locals, which unwinding would destroy.
bool shares_its_stack(std::string_view symbol) {
  for (const std::string_view name : {"Run", "PRun", "Shard", "ParallelFor", "parallelFor"}) {
    for (size_t at = 0; (at = symbol.find(name, at + 1)) != symbol.npos;) {
      if (std::isdigit(symbol[at - 1])) return true;  // In a linker name, a length comes before each name.
    }
  }
  return false;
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
  static inline void* original = nullptr;

  static void replacement(void* message, const char* file, int line, Condition... condition) {
    if (!thunk_will_catch()) return reinterpret_cast<decltype(&replacement)>(original)(message, file, line, condition...);
    Fatal(file, line, condition...) << (sizeof...(condition) ? "" : "TensorFlow met a fatal error");
  }

  static void install(const CallSlots& slots, void* library, const std::string& name) {
    void* found = dlsym(library, name.c_str());
    if (!found) return;
    original = found;
    const uintptr_t address = reinterpret_cast<uintptr_t>(found);
    const bool is_own = address >= slots.base && address < slots.end;
    for (size_t index = 0; index < slots.lazy_count; ++index) {
      const auto* slot = call_slot(&slots, index);
      if (!slot) continue;
      const char* imported = is_own ? nullptr : imported_name(&slots, slot);
      if (is_own ? slots.base + slots.symbols[ELF64_R_SYM(slot->r_info)].st_value == address : imported && name == imported) {
        redirect(&slots, slot, reinterpret_cast<void*>(&replacement));  // If that fails, the check still aborts.
      }
    }
  }
};

#define TFRAW_TEXT(name) #name
#define TFRAW_EXPANDED_TEXT(name) TFRAW_TEXT(name)

template <int number>
void install_class(const CallSlots& slots, void* library, const std::string& name) {
  const std::string start = "_ZN" + name + "C1EPKci";
  Constructor<number>::install(slots, library, start);
  Constructor<number, const char*>::install(slots, library, start + "S4_");
  Constructor<number, std::string_view>::install(slots, library, start + "St17basic_string_viewIcSt11char_traitsIcEE");
}

void install_in(const CallSlots& slots, void* library) {
  install_class<0>(slots, library, "10tensorflow8internal15LogMessageFatal");
  install_class<1>(slots, library, "3tsl8internal15LogMessageFatal");
#ifdef ABSL_OPTION_INLINE_NAMESPACE_NAME
  const std::string release = TFRAW_EXPANDED_TEXT(ABSL_OPTION_INLINE_NAMESPACE_NAME);
  const std::string abseil = "4absl" + std::to_string(release.size()) + release + "12log_internal";
  install_class<2>(slots, library, abseil + "15LogMessageFatal");
  install_class<3>(slots, library, abseil + "22LogMessageQuietlyFatal");
#endif
}

[[gnu::constructor]] void install() {
  std::vector<std::pair<const char*, CallSlots>> libraries;
  const auto collect = [](dl_phdr_info* library, size_t, void* data) {
    if (frames::is_library(library->dlpi_name, "libtensorflow_")) {
      static_cast<decltype(libraries)*>(data)->emplace_back(library->dlpi_name, call_slots_of(library));
    }
    return 0;
  };
  dl_iterate_phdr(collect, &libraries);
  for (const auto& library : libraries) {
    if (void* handle = dlopen(library.first, RTLD_LAZY | RTLD_NOLOAD)) install_in(library.second, handle);
  }
  dlerror();  // A name that this release lacks is no error of whoever loads the shim.
}

}  // namespace
}  // namespace tfraw::checks
#endif
