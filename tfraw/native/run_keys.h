/* The key under which a ScopeSession finds the run that it has prepared for these arguments. */

/* An op's class has no value to compare, and an Output can be reassigned. */
static inline PyObject *key_of_part(PyObject *part, PyObject *output_type, PyObject *hash_output) {
    if (PyUnicode_CheckExact(part)) return Py_NewRef(part);
    if ((PyObject *)Py_TYPE(part) != output_type) return PyLong_FromVoidPtr(part);
    PyObject *hash = PyObject_CallOneArg(hash_output, part), *key = hash ? PyTuple_Pack(1, hash) : NULL;
    Py_XDECREF(hash);
    return key;
}

FAST(run_key) {
    enum { FIRST_GROUP = 2 };
    if (!takes(count, FIRST_GROUP, PY_SSIZE_T_MAX)) return NULL;
    Py_ssize_t size = 0, filled = 0;
    for (Py_ssize_t i = FIRST_GROUP; i < count; i++) {
        if (!is_a(args[i], &PyTuple_Type)) return NULL;
        size += PyTuple_GET_SIZE(args[i]) + 1;
    }
    PyObject *key = PyTuple_New(size);
    for (Py_ssize_t i = FIRST_GROUP; key && i < count; i++) {
        PyTuple_SET_ITEM(key, filled++, Py_NewRef(Py_None));
        for (Py_ssize_t j = 0; key && j < PyTuple_GET_SIZE(args[i]); j++) {
            PyObject *part = key_of_part(PyTuple_GET_ITEM(args[i], j), args[0], args[1]);
            if (part) PyTuple_SET_ITEM(key, filled++, part);
            else Py_CLEAR(key);
        }
    }
    return key;
}
