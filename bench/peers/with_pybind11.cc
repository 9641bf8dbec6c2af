#include <pybind11/pybind11.h>

#include "members.h"

namespace py = pybind11;
using namespace bench;

PYBIND11_MODULE(with_pybind11, m) {
  constexpr auto borrowed = py::return_value_policy::reference_internal;
  py::class_<Params>(m, "Params").def_readwrite("step_id", &Params::step_id);
  py::class_<TensorShape>(m, "TensorShape").def("IsSameSize", &TensorShape::IsSameSize);
  py::class_<Tensor>(m, "Tensor").def("shape", &Tensor::shape, borrowed).def("Slice", &Tensor::Slice);
  py::class_<FunctionLibraryDefinition>(m, "Library").def("Contains", &FunctionLibraryDefinition::Contains);
  py::class_<Strings>(m, "Strings");
  py::class_<NodeDef>(m, "NodeDef")
      .def("input", py::overload_cast<int>(&NodeDef::input, py::const_))
      .def("input", py::overload_cast<>(&NodeDef::input, py::const_), borrowed);
  m.def("new_params", new_params).def("new_shape", new_shape).def("new_tensor", new_tensor);
  m.def("new_library", new_library).def("new_node", new_node);
}
