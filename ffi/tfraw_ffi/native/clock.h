/* Which of Python's calls are running. */

static uint64_t calls_begun; /* The GIL guards these two. */
static int calls_running;
static _Thread_local struct { int depth; } this_thread;

static inline void begin_call(void) {
    calls_running += 1;
    this_thread.depth += 1;
    calls_begun += 1;
}

static inline void end_call(void) {
    this_thread.depth -= 1;
    calls_running -= 1;
}

/* No Python code runs between the call and the clock's two changes, so no signal can come between them. */
FAST(call_counted) {
    if (!takes(count, 1, PY_SSIZE_T_MAX)) return NULL;
    begin_call();
    PyObject *result = PyObject_Vectorcall(args[0], args + 1, count - 1, NULL);
    end_call();
    return result;
}

FAST(call_clock) { return PyLong_FromUnsignedLongLong(calls_begun); }
FAST(is_inside_call) { return PyBool_FromLong(this_thread.depth > 0); }
FAST(is_any_call_running) { return PyBool_FromLong(calls_running > 0); }

static bool is_clearing_due;

static int clear_list(void *list) {
    is_clearing_due = false;
    return PyList_SetSlice(list, 0, PY_SSIZE_T_MAX, NULL);
}

FAST(clear_on_main_thread) {
    if (!takes(count, 1, 1) || !is_a(args[0], &PyList_Type)) return NULL;
    if (!is_clearing_due) is_clearing_due = Py_AddPendingCall(clear_list, args[0]) == 0;
    Py_RETURN_NONE;
}

FAST(drop_entry) {
    PyObject *entry = takes(count, 2, 2) && is_a(args[0], &PyList_Type) ? PyLong_AsVoidPtr(args[1]) : NULL;
    if (!entry) return NULL;
    bool is_foreign_thread = !PyEval_GetFrame(); /* No Python code led here. */
    if (is_foreign_thread && (PyList_Append(args[0], ((Entry *)entry)->function) < 0 ||
                              PyList_Append(args[0], ((Entry *)entry)->lent) < 0))
        return NULL;
    empty_entry(entry);
    Py_DECREF(entry);
    return is_foreign_thread ? clear_on_main_thread(self, args, 1) : Py_NewRef(Py_None);
}

FAST(begin_callback) {
    PyFrameObject *caller = this_thread.depth ? NULL : PyFrame_GetBack(PyEval_GetFrame());
    if (!caller && !this_thread.depth) note_callback_on_foreign_thread();
    Py_XDECREF(caller);
    return (PyObject *)new_ref(0, plain_kind, NULL, NULL);
}
