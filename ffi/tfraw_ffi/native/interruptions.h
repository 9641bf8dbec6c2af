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

/* A call was made, and not all its effects were recorded. `ended` has a bit for each input that C++ has taken. */
RARE void recover(Steps steps, uint64_t ended, const Made *made) {
    Raised raised;
    PyErr_Fetch(&raised.type, &raised.error, &raised.traceback);
    for (Step *step = steps.first; step < steps.first + steps.count; step++)
        if (step->kind == ON_REF && !take_steps((Steps){step, 1}, Py_None, made)) PyErr_Clear();
    for (Py_ssize_t i = 0; i < made->count; i++) {
        PyObject *held = Py_XNewRef(made->held[i]);
        Py_INCREF(made->values[i]);
        Ref *ref = held && is_ref(held) && i < 64 && ended >> i & 1 ? (Ref *)held : NULL;
        if (ref) kill_tree(ref->root->address == ref->address ? ref->root : ref, was_interrupted, true);
    }
    PyErr_Restore(raised.type, raised.error, raised.traceback);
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
