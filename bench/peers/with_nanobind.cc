#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "members.h"

namespace nb = nanobind;
using namespace bench;

NB_MODULE(with_nanobind, m) {
  constexpr auto borrowed = nb::rv_policy::reference_internal;
  nb::class_<Params>(m, "Params").def_rw("step_id", &Params::step_id);
  nb::class_<TensorShape>(m, "TensorShape").def("IsSameSize", &TensorShape::IsSameSize);
  nb::class_<Tensor>(m, "Tensor").def("shape", &Tensor::shape, borrowed).def("Slice", &Tensor::Slice);
  nb::class_<FunctionLibraryDefinition>(m, "Library").def("Contains", &FunctionLibraryDefinition::Contains);
  nb::class_<Strings>(m, "Strings");
  nb::class_<NodeDef>(m, "NodeDef")
      .def("input", nb::overload_cast<int>(&NodeDef::input, nb::const_))
      .def("input", nb::overload_cast<>(&NodeDef::input, nb::const_), borrowed);
  m.def("new_params", new_params).def("new_shape", new_shape).def("new_tensor", new_tensor);
  m.def("new_library", new_library).def("new_node", new_node);
}
