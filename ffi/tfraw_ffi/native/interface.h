/* The `Interface` of `ref.h`. */

static PyObject *own_new(Kind *kind, uintptr_t address) { return make_owner(NULL, kind, address, true); }

static PyObject *call_reading(PyObject *const *refs, Py_ssize_t ref_count, PyObject *function, PyObject *const *args, Py_ssize_t count) {
    Claim claim = {refs, ref_count};
    if (!begin_claim(&claim)) return NULL;
    PyObject *result = are_still_usable(refs, ref_count) ? PyObject_Vectorcall(function, args, count, NULL)
                                                         : (PyErr_Clear(), Py_NewRef(Py_False));
    delist(&claim);
    return result;
}

static bool add_interface(PyObject *module) {
    static Interface interface;
    interface = (Interface){&kind_type, wrapper_type, own_new, hold, inherit, call_reading};
    PyObject *capsule = PyCapsule_New(&interface, "tfraw_ffi._native.interface", NULL);
    return capsule && PyModule_AddObject(module, "interface", capsule) == 0;
}
