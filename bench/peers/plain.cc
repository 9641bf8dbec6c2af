// The floor: the same work with no Python. It speaks the protocol of workers.py.
#include <chrono>
#include <iostream>
#include <map>

#include "members.h"
#include "tensorflow/cc/ops/array_ops.h"
#include "tensorflow/cc/ops/const_op.h"
#include "tensorflow/cc/ops/math_ops.h"
#include "tensorflow/core/common_runtime/device.h"
#include "tensorflow/core/common_runtime/device_factory.h"
#include "tensorflow/core/example/feature.pb.h"
#include "tensorflow/core/framework/node_def_builder.h"
#include "tensorflow/core/lib/io/record_reader.h"
#include "tensorflow/core/public/session.h"
#include "tensorflow/core/public/version.h"

namespace {

using namespace tensorflow;
using Job = std::function<double(long)>;

template <class Work>
double seconds_each(long count, Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

template <class Work>
Job repeated(Work work) {
  return [work](long count) mutable { return seconds_each(count, work); };
}

// Keeps the compiler from dropping a result, or from moving its computation out of the loop.
template <class T>
void use(const T& value) {
  asm volatile("" : : "g"(&value) : "memory");
}

Tensor ones(const TensorShape& shape) {
  Tensor tensor(DT_FLOAT, shape);
  std::fill_n(tensor.flat<float>().data(), tensor.NumElements(), 1.0f);
  return tensor;
}

Job kernel(const char* op, const TensorShape& shape) {
  static Device* device = DeviceFactory::NewDevice("CPU", {}, "/job:localhost/replica:0/task:0").release();
  NodeDef node;
  TF_CHECK_OK(NodeDefBuilder("node", op).Input("a", 0, DT_FLOAT).Input("b", 0, DT_FLOAT).Finalize(&node));
  absl::Status status;
  std::shared_ptr<OpKernel> made = CreateOpKernel(DEVICE_CPU, device, cpu_allocator(), node, TF_GRAPH_DEF_VERSION, &status);
  TF_CHECK_OK(status);
  return repeated([made, a = ones(shape), b = ones(shape)] {
    Tensor x = a, y = b;  // With a second reference, the kernel does not overwrite them.
    const TensorValue inputs[] = {TensorValue(&x), TensorValue(&y)};
    const AllocatorAttributes attributes;
    bench::Params params;
    params.device = device;
    params.op_kernel = made.get();
    params.inputs = inputs;
    params.output_attr_array = &attributes;
    OpKernelContext context(&params);
    made->Compute(&context);
    TF_CHECK_OK(context.status());
  });
}

Job session(int inter_op_threads) {
  Scope scope = Scope::NewRootScope();
  ops::Placeholder x(scope.WithOpName("x"), DT_FLOAT);
  ops::Tanh(scope.WithOpName("y"), ops::MatMul(scope, x, ops::Const(scope, Input::Initializer(ones({4, 4})))));
  GraphDef graph;
  TF_CHECK_OK(scope.ToGraphDef(&graph));
  SessionOptions options;
  options.config.set_inter_op_parallelism_threads(inter_op_threads);
  std::shared_ptr<Session> made(NewSession(options));
  TF_CHECK_OK(made->Create(graph));
  CallableOptions wanted;
  wanted.add_feed("x:0");
  wanted.add_fetch("y:0");
  Session::CallableHandle handle;
  TF_CHECK_OK(made->MakeCallable(wanted, &handle));
  return repeated([made, handle, feed = ones({1, 4})] {
    std::vector<Tensor> fetched;
    TF_CHECK_OK(made->RunCallable(handle, {feed}, &fetched, nullptr));
  });
}

double build_graph(long count) {
  Scope scope = Scope::NewRootScope();
  const Output x = ops::Placeholder(scope, DT_FLOAT);
  Output y = x;
  const double seconds = seconds_each(count, [&] { y = ops::AddV2(scope, y, x); });
  TF_CHECK_OK(scope.status());
  return seconds;
}

Job records(const std::string& path, int buffer_size) {
  return repeated([=] {
    std::unique_ptr<RandomAccessFile> file;
    TF_CHECK_OK(Env::Default()->NewRandomAccessFile(path, &file));
    io::RecordReaderOptions options;
    options.buffer_size = buffer_size;
    io::SequentialRecordReader reader(file.get(), options);
    for (tstring record; reader.ReadRecord(&record).ok();) use(record);
  });
}

Job parsing(const std::string& path) {
  std::string data;
  TF_CHECK_OK(ReadFileToString(Env::Default(), path, &data));
  return repeated([data] {
    protobuf::Arena arena;
    use(GraphDef::default_instance().New(&arena)->ParseFromString(data));
  });
}

void fill_field() {
  BytesList list;
  for (int i = 0; i < 1000; ++i) list.add_value("word 123");
  use(list);
}

// Some names end with a path.
Job job_named(const std::string& name) {
  using namespace bench;
  const std::string path = name.substr(name.find(':') + 1);
  if (name.rfind("records:", 0) == 0) return records(path, 0);
  if (name.rfind("buffered records:", 0) == 0) return records(path, 1 << 18);
  if (name.rfind("parsing:", 0) == 0) return parsing(path);
  if (name == "strings") return repeated(fill_field);
  if (name == "add") return kernel("AddV2", {2});
  if (name == "matmul") return kernel("MatMul", {1024, 1024});
  if (name == "session") return session(0);
  if (name == "unpooled session") return session(-1);
  if (name == "graph") return build_graph;
  if (name == "field get") return repeated([p = new_params()] { use(+p->step_id); });
  if (name == "field set") return repeated([p = new_params()] { use(p->step_id = 7); });
  if (name == "object argument") return repeated([a = new_shape(), b = new_shape()] { use(a->IsSameSize(*b)); });
  if (name == "string argument") return repeated([library = new_library()] { use(library->Contains("x")); });
  if (name == "borrowed result") return repeated([tensor = new_tensor()] { use(tensor->shape()); });
  if (name == "owned result") return repeated([tensor = new_tensor()] { use(tensor->Slice(0, 1)); });
  if (name == "overloaded method") return repeated([node = new_node()] { use(node->input(0)); });
  std::cerr << "no job is called " << name << std::endl;
  std::exit(1);
}

}  // namespace

int main() {
  std::map<std::string, Job> jobs;
  long count;
  for (std::string name; std::getline(std::cin >> count >> std::ws, name);) {
    if (!jobs.count(name)) jobs[name] = job_named(name);
    std::cout << jobs[name](count) << std::endl;
  }
  std::_Exit(0);
}
