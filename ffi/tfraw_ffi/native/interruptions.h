/* Keeps the process sound when an exception, such as Ctrl-C's, ends Python code that lifetimes depend on.
 *
 * Python may run a signal's handler between any two of its own steps. What such code leaves half done is made safe here,
 * by leaking it.
 */

static PyObject *was_interrupted;

typedef struct { PyObject *type, *error, *traceback; } Raised;

static _Thread_local Raised interruption; /* What a handler raised while this thread's call was waiting. */

/* Most signals arrive while C++ runs. Their handlers run now, so that the call's bookkeeping is not cut short. */
static inline Raised take_signal(void) {
    Raised raised = interruption;
    if (raised.type) interruption = (Raised){0};
    else if (PyErr_CheckSignals() < 0) PyErr_Fetch(&raised.type, &raised.error, &raised.traceback);
    return raised;
}

/* The shim's `tfraw_interruption_check`. Only the main thread runs handlers. */
static bool is_interrupted(void) {
    if (!this_thread.depth || syscall(SYS_gettid) != getpid()) return false;
    PyGILState_STATE state = PyGILState_Ensure();
    interruption = take_signal();
    PyGILState_Release(state);
    return interruption.type;
}

FAST(interruption_check) { return PyLong_FromVoidPtr(is_interrupted); }

/* A call was made, and not all its effects were recorded. `recovery` is the `Recovery` of `routines.py`. */
RARE void recover(PyObject *recovery, PyObject *const *values, PyObject *const *held, Py_ssize_t count) {
    Raised raised;
    PyErr_Fetch(&raised.type, &raised.error, &raised.traceback);
    PyObject *steps = PyTuple_GET_ITEM(recovery, 0);
    uint64_t ended = PyLong_AsUnsignedLongMask(PyTuple_GET_ITEM(recovery, 1));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(steps); i++) {
        Step step = {0};
        if (!read_step(PyTuple_GET_ITEM(steps, i), &step) || !take_step(&step, Py_None, values, held)) PyErr_Clear();
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_INCREF(values[i]), Py_XINCREF(held[i]);
        Ref *ref = held[i] && is_ref(held[i]) && i < 64 && ended >> i & 1 ? (Ref *)held[i] : NULL;
        if (ref) kill_tree(ref->root->address == ref->address ? ref->root : ref, was_interrupted, true);
    }
    PyErr_Restore(raised.type, raised.error, raised.traceback);
}

FAST(recover_call) {
    if (!takes(count, 3, 3) || !is_a(args[0], &PyTuple_Type) || !is_a(args[1], &PyTuple_Type) || !is_a(args[2], &PyList_Type))
        return NULL;
    recover(args[0], PySequence_Fast_ITEMS(args[1]), PySequence_Fast_ITEMS(args[2]), PyList_GET_SIZE(args[2]));
    Py_RETURN_NONE;
}

static PyObject *call_or_leak(PyObject *function, PyObject *const *args, Py_ssize_t count) {
    Raised raised = take_signal();
    PyObject *result = PyObject_Vectorcall(function, args, count, NULL);
    for (Py_ssize_t i = 0; !result && i < count; i++) Py_INCREF(args[i]);
    if (raised.type) {
        Py_CLEAR(result);
        PyErr_Restore(raised.type, raised.error, raised.traceback);
    }
    return result;
}

FAST(leaking_on_error) {
    static PyMethodDef definition = METHOD("call_or_leak", call_or_leak);
    PyObject *function = takes(count, 1, 1) ? PyCFunction_New(&definition, args[0]) : NULL;
    PyObject *method = function ? PyInstanceMethod_New(function) : NULL;
    Py_XDECREF(function);
    return method;
}
