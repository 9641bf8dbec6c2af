// XLA keeps what it has compiled by the function's name, in a resource whose class has no header in the wheel.
#pragma once

#if __has_include("tensorflow/core/framework/node_properties.h")
#include "tensorflow/core/common_runtime/device_mgr.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
using ResourcesByKey = std::map<std::pair<uint64_t, std::string>, int>;
TFRAW_EXPOSE(resource_containers, tensorflow::ResourceMgr, containers_, std::map<std::string, ResourcesByKey*>)
TFRAW_EXPOSE(resources_mutex, tensorflow::ResourceMgr, mu_, tensorflow::mutex)
}  // namespace tfraw::fields

namespace tfraw::compiled {

// Makes XLA compile again for these devices. The old programs stay in memory, since a run may be inside one.
inline void forget(const tensorflow::DeviceMgr& devices) {
  for (tensorflow::Device* device : devices.ListDevices()) {
    tensorflow::ResourceMgr& resources = *device->resource_manager();
    std::vector<tensorflow::ResourceHandle> caches;
    {
      tensorflow::tf_shared_lock lock(fields::resources_mutex(resources));
      for (const auto& [container, entries] : fields::resource_containers(resources)) {
        for (const auto& entry : *entries) {
          if (entry.first.second != "xla_device_compiler") continue;
          tensorflow::ResourceHandle& handle = caches.emplace_back();
          handle.set_container(container), handle.set_name("xla_device_compiler"), handle.set_hash_code(entry.first.first);
        }
      }
    }
    for (const tensorflow::ResourceHandle& handle : caches) {
      tensorflow::ResourceBase* never_released = nullptr;
      if (resources.Lookup(handle, &never_released).ok()) resources.Delete(handle).IgnoreError();
    }
  }
}

}  // namespace tfraw::compiled
#endif
