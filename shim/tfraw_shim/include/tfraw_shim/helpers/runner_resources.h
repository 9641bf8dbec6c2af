// What a KernelRunner's devices do about the resources that an op takes or makes.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>

#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tfraw_shim/guards/variable_types.h"
#include "tfraw_shim/helpers/resources.h"

#if __has_include("tensorflow/core/framework/resource_base.h")
namespace tfraw::runner_resources {

using namespace tensorflow;
using resources::Reference;

inline bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }

inline const AttrValue* attribute(const OpKernel& kernel, const char* name) {
  for (const auto& entry : kernel.def().attr()) {  // There are few, so this is quicker than hashing.
    if (entry.first == name) return &entry.second;
  }
  return nullptr;
}

// The managers whose resources work on each other's devices: that of the runners, and the eager context's.
class Neighbours {
 public:
  // Never destroyed: ops may run while the process exits.
  static Neighbours& get() {
    static Neighbours* const all = new Neighbours;
    return *all;
  }

  void add(ResourceMgr& manager) {
    {
      std::unique_lock<std::shared_mutex> lock(mutex_);
      if (!managers_.insert(&manager).second) return;
    }
    manager.Create("tfraw", "neighbour", new Membership(&manager)).IgnoreError();
  }

  Reference find(const ResourceHandle& handle) {
    std::shared_lock<std::shared_mutex> lock(mutex_);
    for (const ResourceMgr* manager : managers_) {
      if (Reference found = resources::find(*manager, handle)) return found;
    }
    return nullptr;
  }

  // Says whether any had it. TensorFlow's own op refuses an entry that only points to another manager's.
  bool remove(const ResourceHandle& handle) {
    const Reference last = find(handle);  // Dropped after the lock, since a destructor may run ops.
    std::shared_lock<std::shared_mutex> lock(mutex_);
    for (ResourceMgr* manager : managers_) manager->Delete(handle).IgnoreError();
    return last != nullptr;
  }

  // A dataset hides the handles that it holds, so they are noted when it is made.
  void note_in_dataset(const ResourceHandle& handle) {
    constexpr size_t kBetweenPrunings = 256;
    ResourceHandle name;  // Unlike `handle`, it cannot keep the resource alive.
    name.set_container(handle.container()), name.set_name(handle.name());
    name.set_hash_code(handle.hash_code()), name.set_maybe_type_name(handle.maybe_type_name());
    std::vector<Reference> alive;  // Dropped after the lock, since a destructor may run ops.
    std::lock_guard<std::mutex> lock(datasets_mutex_);
    in_datasets_[name.container() + '/' + name.name()] = name;
    if (++noted_ % kBetweenPrunings) return;
    for (auto entry = in_datasets_.begin(); entry != in_datasets_.end();) {
      entry = alive.emplace_back(find(entry->second)) ? std::next(entry) : in_datasets_.erase(entry);
    }
  }

  void share_those_in_datasets(ResourceMgr& manager) {
    std::vector<Reference> alive;
    std::lock_guard<std::mutex> lock(datasets_mutex_);
    for (const auto& entry : std::exchange(in_datasets_, {})) {
      ResourceBase* const found = alive.emplace_back(find(entry.second)).get();
      if (found && !resources::find(manager, entry.second)) resources::publish(manager, entry.second, found);
    }
  }

 private:
  // It lies in a manager, and so goes when that does.
  struct Membership : ResourceBase {
    explicit Membership(ResourceMgr* manager) : manager(manager) {}
    ~Membership() override {
      std::unique_lock<std::shared_mutex> lock(get().mutex_);
      get().managers_.erase(manager);
    }
    std::string DebugString() const override { return "tfraw's link to this manager"; }
    ResourceMgr* const manager;
  };

  std::shared_mutex mutex_;
  std::set<ResourceMgr*> managers_;
  std::mutex datasets_mutex_;
  std::map<std::string, ResourceHandle> in_datasets_;
  size_t noted_ = 0;
};

// TensorFlow's kernels are compiled without exceptions, so one that a CHECK has ended keeps its locks.
class Casualties {
 public:
  static bool exist() { return exist_.load(std::memory_order_relaxed); }

  static void add(const std::string& key, const std::string& cause) {
    std::lock_guard<std::mutex> lock(mutex_);
    causes().emplace(key, cause);
    exist_ = true;
  }

  static Status check(const std::string& key, const char* what) {
    std::lock_guard<std::mutex> lock(mutex_);
    const auto found = causes().find(key);
    if (found == causes().end()) return Status();
    return errors::FailedPrecondition(std::string("this ") + what + " cannot be used any more, since it may have been " +
                                      "left locked when " + found->second);
  }

  static std::string key_of(const void* object) { return std::to_string(reinterpret_cast<uintptr_t>(object)); }

  // Some ops, such as Stage, reach their state by name and not by a handle.
  static std::string key_of_state(const OpKernel& kernel) {
    const AttrValue* name = attribute(kernel, "shared_name");
    const bool gives_handle = kernel.num_outputs() > 0 && kernel.output_type(0) == DT_RESOURCE;
    return name && !name->s().empty() && !gives_handle ? ':' + name->s() : key_of(&kernel) + kernel.name();
  }

 private:
  static std::map<std::string, std::string>& causes() {
    static auto* const all = new std::map<std::string, std::string>;
    return *all;
  }

  static inline std::mutex mutex_;
  static inline std::atomic<bool> exist_{false};
};

template <class Visit>
Status for_each_handle(const OpKernel& kernel, OpKernelContext& context, Visit visit) {
  for (int i = 0; i < kernel.num_inputs(); ++i) {
    if (kernel.input_type(i) != DT_RESOURCE || !context.has_input(i)) continue;
    const auto handles = context.input(i).unaligned_flat<ResourceHandle>();
    for (long long at = 0; at < handles.size(); ++at) TF_RETURN_IF_ERROR(visit(handles(at)));
  }
  return Status();
}

// Null if it does not exist. Some ops look even an anonymous resource up by name, and would make another if it is not
// in their own manager.
inline Reference reach(ResourceMgr& manager, const ResourceHandle& handle) {
  Reference found = resources::find(manager, handle);
  ResourceBase* const held = handle.resource().get();
  if (found) return held && held != found.get() ? (held->Ref(), Reference(held)) : std::move(found);
  found = held ? (held->Ref(), Reference(held)) : Neighbours::get().find(handle);
  if (found) resources::try_to_publish(manager, handle, found.get()).IgnoreError();  // Another thread may be first.
  return found;
}

inline Var* as_variable(const ResourceHandle& handle, ResourceBase& resource) {
  return handle.hash_code() == TypeIndex::Make<Var>().hash_code() ? static_cast<Var*>(&resource) : nullptr;
}

inline Status check_variable(const OpKernel& kernel, Var& variable) {
  const std::string& op = kernel.type_string();
  const DataType assumed = variable_types::assumed_by(kernel.def());
  if (assumed == DT_INVALID) return Status();
  const Tensor& value = *variable.tensor();
  if (!variable.is_initialized && value.NumElements() == 0 && !starts_with(op, "AssignVariable")) {
    return errors::FailedPrecondition(op + " was given a variable that has no value yet: assign one first");
  }
  if (value.dtype() == assumed || value.dtype() == DT_INVALID) return Status();
  return errors::InvalidArgument(variable_types::mismatch(op, assumed, value.dtype()));
}

// Makes the op's resources reachable, and says whether it can run on them.
inline Status prepare(ResourceMgr& manager, const OpKernel& kernel, OpKernelContext& context) {
  if (Casualties::exist()) TF_RETURN_IF_ERROR(Casualties::check(Casualties::key_of_state(kernel), "op's state"));
  return for_each_handle(kernel, context, [&](const ResourceHandle& handle) {
    if (handle.device() != context.device()->name()) return Status();
    const Reference resource = reach(manager, handle);
    if (!resource) return Status();
    if (kernel.num_outputs() == 1 && kernel.output_type(0) == DT_VARIANT &&
        kernel.type_string().find("Dataset") != std::string::npos) {
      Neighbours::get().note_in_dataset(handle);
    }
    if (Casualties::exist() && kernel.type_string() != "DestroyResourceOp") {
      TF_RETURN_IF_ERROR(Casualties::check(Casualties::key_of(resource.get()), "resource"));
    }
    Var* const variable = as_variable(handle, *resource);
    return variable ? check_variable(kernel, *variable) : Status();
  });
}

// Does the work of a DestroyResourceOp whose resource the neighbours may know too. Says whether it did.
inline bool destroy_if_shared(const OpKernel& kernel, OpKernelContext& context) {
  if (std::string_view(kernel.type_string()) != "DestroyResourceOp" || context.input(0).NumElements() != 1) return false;
  const ResourceHandle& handle = context.input(0).unaligned_flat<ResourceHandle>()(0);
  return !handle.IsRefCounting() && handle.device() == context.device()->name() && Neighbours::get().remove(handle);
}

// Another thread may hold the lock for a moment.
inline bool stays_locked(Var& variable) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (variable.mu()->try_lock()) return variable.mu()->unlock(), false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// After an exception has left the op's kernel.
inline void note_failure(ResourceMgr& manager, const OpKernel& kernel, OpKernelContext& context, const char* problem) {
  const std::string cause = kernel.type_string() + " failed: " + problem;
  bool has_handles = false;
  for_each_handle(kernel, context, [&](const ResourceHandle& handle) {
    has_handles = true;
    Reference resource = reach(manager, handle);
    Var* const variable = resource ? as_variable(handle, *resource) : nullptr;
    // It is never released, since its destructor could wait for the lock.
    if (variable ? stays_locked(*variable) : !!resource) Casualties::add(Casualties::key_of(resource.release()), cause);
    return Status();
  }).IgnoreError();
  const OpDef* op = nullptr;
  if (!has_handles && OpRegistry::Global()->LookUpOpDef(kernel.type_string(), &op).ok() && op->is_stateful()) {
    Casualties::add(Casualties::key_of_state(kernel), cause);
  }
}

// A resource without a shared name would go with its kernel or its step. This makes it go with its last handle.
inline void give_to_handle(ResourceMgr& manager, const OpKernel& kernel, Tensor& output) {
  if (output.dtype() != DT_RESOURCE || output.NumElements() != 1) return;
  const ResourceHandle named = resources::only_handle(output);
  const bool is_in_step = kernel.type_string() == "TensorArrayV3" || kernel.type_string() == "StackV2";
  const AttrValue* name = attribute(kernel, "shared_name");
  const bool is_private = name && name->s().empty() && starts_with(named.name(), "_");
  if (named.IsRefCounting() || !(is_in_step || is_private)) return;
  Reference resource = resources::find(manager, named);
  if (!resource) return;
  if (is_in_step) {
    require_ok(manager.Delete(named));
    resources::publish(manager, named, resource.get());
  }
  Tensor owning(DT_RESOURCE, output.shape());
  tensors::require_allocated(owning);
  ResourceHandle& handle = owning.unaligned_flat<ResourceHandle>()(0);
  handle = ResourceHandle::MakeRefCountingHandle(resource.release(), named.device(),
                                                 resources::type_of(named), named.dtypes_and_shapes());
  handle.set_container(named.container()), handle.set_name(named.name());
  output = owning;
}

}  // namespace tfraw::runner_resources
#else
// TensorFlow 1 has no handles that own their resources, and no eager context of ours.
namespace tfraw::runner_resources {
using namespace tensorflow;
inline Status prepare(ResourceMgr&, const OpKernel&, OpKernelContext&) { return Status(); }
inline void note_failure(ResourceMgr&, const OpKernel&, OpKernelContext&, const char*) {}
inline bool destroy_if_shared(const OpKernel&, OpKernelContext&) { return false; }
inline void give_to_handle(ResourceMgr&, const OpKernel&, Tensor&) {}
}  // namespace tfraw::runner_resources
#endif
