// A DeviceBase on its own, as TensorFlow's tests make one. Its methods that would abort answer as a CPU device does.
#pragma once

#include "tensorflow/core/common_runtime/device.h"
#include "tensorflow/core/common_runtime/device_factory.h"
#include "tensorflow/core/public/session_options.h"
#include "tfraw_shim/core.h"

namespace tfraw::bare_devices {

// Nothing says `override`, since older releases lack some of these.
class BareDevice : public tensorflow::DeviceBase {
 public:
  explicit BareDevice(tensorflow::Env* env) : DeviceBase(env) {}

  virtual tensorflow::Allocator* GetAllocator(tensorflow::AllocatorAttributes attr) { return cpu().GetAllocator(attr); }
  virtual const tensorflow::DeviceAttributes& attributes() const { return cpu().attributes(); }
  virtual const std::string& name() const { return cpu().name(); }
  virtual const tensorflow::DeviceNameUtils::ParsedName& parsed_name() const { return cpu().parsed_name(); }
  virtual const std::string& device_type() const { return cpu().device_type(); }
  virtual const CpuWorkerThreads* tensorflow_cpu_worker_threads() const { return cpu().tensorflow_cpu_worker_threads(); }
  virtual const Eigen::ThreadPoolDevice* eigen_cpu_device() {
    return has_eigen_cpu_device() ? DeviceBase::eigen_cpu_device() : cpu().eigen_cpu_device();
  }

 private:
  static tensorflow::Device& cpu() {
    static auto* device = tensorflow::DeviceFactory::NewDevice("CPU", {}, "/job:localhost/replica:0/task:0").release();
    return *TFRAW_NOT_NULL(device, "the CPU device");
  }
};

}  // namespace tfraw::bare_devices
