/* NumPy's arrays and scalars. Its C API is loaded when the first of them is met, so that tfraw need not import it. */

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

RARE bool load_numpy_for(PyObject *value) {
    if (strncmp(Py_TYPE(value)->tp_name, "numpy.", 6)) return false;
    if (_import_array() < 0) PyErr_Clear();
    return PyArray_API;
}

static inline bool may_be_numpys(PyObject *value) { return PyArray_API || load_numpy_for(value); }

/* Not one of a subclass, which may behave otherwise. */
static inline bool is_ndarray(PyObject *value) { return may_be_numpys(value) && PyArray_CheckExact(value); }

static inline bool is_numpy_scalar(PyObject *value) {
    return may_be_numpys(value) && PyArray_IsScalar(value, Generic) && !PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_HEAPTYPE);
}

static inline bool is_numpy_integer(PyObject *value) {
    return is_numpy_scalar(value) && PyArray_IsScalar(value, Integer) && !PyArray_IsScalar(value, Timedelta);
}

static __attribute__((noinline)) bool read_numpy_integer(PyObject *value, long *number) {
    PyObject *plain = is_numpy_integer(value) ? PyNumber_Index(value) : NULL;
    int overflow = !plain;
    if (plain) *number = read_long(plain, &overflow), Py_DECREF(plain);
    else PyErr_Clear();
    return !overflow;
}
