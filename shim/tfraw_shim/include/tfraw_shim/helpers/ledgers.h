// A CPU allocator that charges memory to ops. While nothing records, it costs one atomic load.
#pragma once

#if __has_include("tensorflow/core/profiler/lib/scoped_memory_debug_annotation.h")
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "tensorflow/core/profiler/lib/scoped_memory_debug_annotation.h"
#include "tfraw_shim/guards/registries.h"

namespace tfraw::ledger_state {

struct Usage {
  int64_t allocations = 0, total = 0, peak = 0, in_use = 0;
};
using Book = std::map<std::string, Usage>;  // By op.

// Releases differ in the type of an op's name.
inline std::string name_of(const char* name) { return name ? name : ""; }
inline std::string name_of(std::string_view name) { return std::string(name); }

class Recorder : public tensorflow::Allocator {
 public:
  static Recorder& get() {
    static Recorder* const recorder = new Recorder;
    return *recorder;
  }

  using Allocator::AllocateRaw;
  using Allocator::DeallocateRaw;
  std::string Name() override { return "tfraw_memory_by_op"; }

  void* AllocateRaw(size_t alignment, size_t size) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, std::max(alignment, kAllocatorAlignment), std::max<size_t>(size, 1))) return nullptr;
    if (!is_recording) return memory;
    const std::string op = name_of(tensorflow::profiler::ScopedMemoryDebugAnnotation::CurrentAnnotation().pending_op_name);
    std::lock_guard<std::mutex> lock(mutex);
    for (const std::shared_ptr<Book>& book : open_books) {
      Usage& usage = (*book)[op];
      ++usage.allocations, usage.total += size, usage.in_use += size;
      usage.peak = std::max(usage.peak, usage.in_use);
      charges_.emplace(memory, Charge{std::shared_ptr<Usage>(book, &usage), size});
      has_charges_ = true;
    }
    return memory;
  }

  void DeallocateRaw(void* memory) override {
    if (has_charges_) {
      std::lock_guard<std::mutex> lock(mutex);
      const auto [first, last] = charges_.equal_range(memory);
      for (auto entry = first; entry != last; ++entry) entry->second.usage->in_use -= entry->second.size;
      charges_.erase(first, last);
      has_charges_ = !charges_.empty();
    }
    std::free(memory);
  }

  std::mutex mutex;  // For the books too.
  std::set<std::shared_ptr<Book>> open_books;
  std::atomic<bool> is_recording{false};

 private:
  struct Charge {
    std::shared_ptr<Usage> usage;
    size_t size;
  };
  std::unordered_multimap<void*, Charge> charges_;
  std::atomic<bool> has_charges_{false};
};

inline void install() {
  struct Factory : tensorflow::AllocatorFactory {
    tensorflow::Allocator* CreateAllocator() override { return &Recorder::get(); }
    tensorflow::SubAllocator* CreateSubAllocator(int) override { return nullptr; }  // Only NUMA asks for one.
  };
  constexpr int kPriority = 1000;  // TensorFlow's own factories have up to 200.
  auto& registry = *tensorflow::AllocatorFactoryRegistry::singleton();
  registry.Register(__FILE__, __LINE__, "tfraw.MemoryByOp", kPriority,
                    registries::prepared(registry, "tfraw.MemoryByOp", kPriority, new Factory));
}

}  // namespace tfraw::ledger_state

namespace tfraw::ledgers {

// Counts CPU allocations by op. The first one must be made before TensorFlow's first tensor.
class MemoryLedger {
 public:
  MemoryLedger() { [[maybe_unused]] static const bool is_installed = (ledger_state::install(), true); }
  MemoryLedger(const MemoryLedger&) = delete;
  ~MemoryLedger() { record(false); }

  // Starts or stops counting. Freeing what was counted lowers its op's use either way.
  void record(bool is_on) {
    auto& recorder = ledger_state::Recorder::get();
    std::lock_guard<std::mutex> lock(recorder.mutex);
    is_on ? void(recorder.open_books.insert(book_)) : void(recorder.open_books.erase(book_));
    recorder.is_recording = !recorder.open_books.empty();
  }

  // The ops that have allocated. An empty name stands for no op.
  std::vector<std::string> ops() const {
    std::lock_guard<std::mutex> lock(ledger_state::Recorder::get().mutex);
    std::vector<std::string> names;
    for (const auto& entry : *book_) names.push_back(entry.first);
    return names;
  }

  // The op's number of allocations, and in bytes their total, their peak and what is still in use.
  std::vector<int64_t> usage(const std::string& op) const {
    std::lock_guard<std::mutex> lock(ledger_state::Recorder::get().mutex);
    const auto found = book_->find(op);
    const ledger_state::Usage usage = found == book_->end() ? ledger_state::Usage() : found->second;
    return {usage.allocations, usage.total, usage.peak, usage.in_use};
  }

 private:
  const std::shared_ptr<ledger_state::Book> book_ = std::make_shared<ledger_state::Book>();
};

}  // namespace tfraw::ledgers
#endif
