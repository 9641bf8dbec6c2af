// Preconditions of the device factories.
#pragma once

#include <set>

#include "tensorflow/core/util/device_name_utils.h"
#include "tfraw_shim/core.h"

namespace tfraw::devices {

// A device aborts in its constructor if its full name does not parse.
inline void require_prefix(const std::string& prefix) {
  tensorflow::DeviceNameUtils::ParsedName parsed;
  if (!tensorflow::DeviceNameUtils::ParseFullName(prefix + "/device:CPU:0", &parsed)) {
    fail(TFRAW_ERROR_VALUE, "'" + prefix + "' is not a device name's prefix, such as /job:localhost/replica:0/task:0");
  }
}

template <class Devices>
void require_distinct(const Devices& devices) {
  std::set<std::string> names;
  for (const auto& device : devices) {
    if (!names.insert(TFRAW_NOT_NULL(device.get(), "a device")->name()).second) {
      fail(TFRAW_ERROR_VALUE, "two devices are named " + device->name());
    }
  }
}

inline void require_name(const std::string& name) {
  tensorflow::DeviceNameUtils::ParsedName parsed;
  if (!tensorflow::DeviceNameUtils::ParseFullName(name, &parsed)) fail(TFRAW_ERROR_VALUE, "'" + name + "' is not a device's name");
}

}  // namespace tfraw::devices
