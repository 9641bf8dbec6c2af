// TensorFlow's registries abort on a bad entry, and trust what a factory makes. These raise instead.
#pragma once

#include <algorithm>

#include "tensorflow/core/framework/allocator_registry.h"
#include "tensorflow/core/framework/kernel_def.pb.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_def_util.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/helpers/rewrites.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
struct FactoryEntry {
  std::string name;
  int priority;
};
TFRAW_EXPOSE(first_allocation_made, tensorflow::AllocatorFactoryRegistry, first_alloc_made_, bool)
TFRAW_EXPOSE(factories, tensorflow::AllocatorFactoryRegistry, factories_, std::vector<FactoryEntry>)
}  // namespace tfraw::fields

namespace tfraw::registries {

using namespace tensorflow;

// Its allocator is made up front: the registry would ask under its lock, and could not cope with a failure.
class PreparedFactory : public AllocatorFactory {
 public:
  explicit PreparedFactory(std::unique_ptr<AllocatorFactory> factory)
      : factory_(std::move(factory)), allocator_(factory_->CreateAllocator()) {
    require(allocator_ != nullptr, "the factory's CreateAllocator() gave no allocator");
  }
  bool NumaEnabled() override { return factory_->NumaEnabled(); }
  Allocator* CreateAllocator() override { return allocator_ ? allocator_.release() : factory_->CreateAllocator(); }
  SubAllocator* CreateSubAllocator(int numa_node) override { return factory_->CreateSubAllocator(numa_node); }

 private:
  std::unique_ptr<AllocatorFactory> factory_;
  std::unique_ptr<Allocator> allocator_;
};

inline void require_unused(const AllocatorFactoryRegistry& registry) {
  require(!fields::first_allocation_made(registry),
          "it is too late to register an allocator: TensorFlow has chosen its CPU allocator. Register it before the "
          "first tensor, device or op, and before any call of cpu_allocator()",
          TFRAW_ERROR_EXCEPTION);
}

inline PreparedFactory* prepared(const AllocatorFactoryRegistry& registry, const std::string& name, int priority,
                                 AllocatorFactory* factory) {
  std::unique_ptr<AllocatorFactory> owned(TFRAW_NOT_NULL(factory, "factory"));
  require_unused(registry);
  require(!name.empty(), "an allocator factory needs a name");
  require(priority >= 0, "an allocator factory's priority must not be negative");
  for (const auto& entry : fields::factories(registry)) {
    require(entry.name != name || entry.priority != priority,
            "an allocator factory with this name and priority is already registered");
  }
  auto ready = std::make_unique<PreparedFactory>(std::move(owned));
  require_unused(registry);
  return ready.release();
}

// The registry keeps the pointer.
inline const char* lasting(const char* text) { return (new std::string(text ? text : ""))->c_str(); }

// The factory runs at once, where the registry might put it off, so that its error reaches the caller.
template <class Factory>
void register_op(OpRegistry& registry, const Factory& factory) {
  auto made = std::make_shared<OpRegistrationData>();
  require(static_cast<bool>(factory), "the op's factory is empty");
  require_ok(factory(made.get()));
  require_ok(ValidateOpDef(made->op_def));
  const OpRegistrationData* known = nullptr;
  if (registry.LookUp(made->op_def.name(), &known).ok()) {
    fail(TFRAW_ERROR_VALUE, "an op named " + made->op_def.name() + " is already registered");
  }
  registry.Register([made](OpRegistrationData* data) {
    *data = *made;
    return Status();
  });
}

// TensorFlow takes a null kernel for a good one, unless the construction has failed.
template <class Source>
class CheckedKernelFactory : public kernel_factory::OpKernelFactory {
 public:
  explicit CheckedKernelFactory(Source source) : source_(std::move(source)) {
    require(source_ != nullptr, "the kernel's factory must not be null");
  }

  OpKernel* Create(OpKernelConstruction* construction) override {
    OpKernel* kernel;
    if constexpr (std::is_pointer_v<Source>) {
      kernel = source_(construction);
    } else {
      kernel = source_->Create(construction);
    }
    if (!kernel) construction->SetStatus(errors::Internal("the kernel's factory failed, or gave no kernel"));
    return kernel;
  }

 private:
  Source source_;
};

// The registrar deletes its KernelDef, so it gets a copy.
template <class Source>
kernel_factory::OpKernelRegistrar* register_kernel(const KernelDef* def, StringPiece class_name, Source source) {
  std::unique_ptr<kernel_factory::OpKernelFactory> factory(new CheckedKernelFactory<Source>(std::move(source)));
  auto* made = new kernel_factory::OpKernelRegistrar(new KernelDef(*TFRAW_NOT_NULL(def, "kernel_def")), class_name, std::move(factory));
  return rewrites::note_new_kernel(def->op()), made;
}

template <class Factory>
void register_borrowed(const KernelDef& def, StringPiece class_name, Factory* factory) {
  delete register_kernel(&def, class_name, std::shared_ptr<Factory>(factory, [](Factory*) {}));
}

template <class Names>
void require_new_optimizer(const Names& registered, const std::string& name) {
  if (std::find(registered.begin(), registered.end(), name) != registered.end()) {
    fail(TFRAW_ERROR_VALUE, "a graph optimizer named " + name + " is already registered");
  }
}

}  // namespace tfraw::registries
