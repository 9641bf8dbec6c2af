/* `tfraw._tensors`: takes tensors in and out of a call, with no Python frame. `_tensors.pyi` documents it. */

#define PY_SSIZE_T_CLEAN
#include "ref.h"

#include "tfraw/runtime.h"
#include "tfraw/values.h"
#include "plain_values.h"
#include "numpy_values.h"

static const Interface *engine;

#include "scratch.h"
#include "nests.h"
#include "arrays.h"
#include "exchange.h"
#include "run_keys.h"

PyMODINIT_FUNC PyInit__tensors(void) {
    static PyMethodDef functions[] = {
        METHOD("connect_tensors", connect_tensors), METHOD("connect_eager_tensors", connect_eager_tensors),
        METHOD("array_of_tensor", array_of_tensor), METHOD("tensor_of_value", tensor_of_value),
        METHOD("run_key", run_key), {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tfraw._tensors", NULL, -1, functions};
    PyObject *core = PyImport_ImportModule("tfraw_ffi._native"); /* A capsule's import would not look for a submodule. */
    Py_XDECREF(core);
    if (!core || _import_array() < 0 || !(engine = PyCapsule_Import("tfraw_ffi._native.interface", 0))) return NULL;
    PyObject *module = PyModule_Create(&definition);
    bool is_made = module && PyType_Ready(&memory_type) == 0 && PyModule_AddType(module, &caller_type) == 0 &&
                   (call_slowly_name = PyUnicode_InternFromString("_call_slowly")) &&
                   PyModule_AddIntMacro(module, GIVES_TENSOR) == 0 && PyModule_AddIntMacro(module, GIVES_TUPLE) == 0 &&
                   PyModule_AddIntMacro(module, GIVES_ARRAYS) == 0;
    if (!is_made) Py_CLEAR(module);
    return module;
}
