/* Calls a C function through cffi, which knows every processor and signature. `cffi_driver.py` makes the function. */

static PyObject *acquire_name, *release_name;

/* cffi releases the GIL in every call, so those that never wait take the lock in this list. Null if there is an error. */
static PyObject *take_quick_lock(PyObject *place) {
    /* By the end, a daemon thread may have been stopped with the lock in its hands. */
    if (!Py_IsInitialized()) Py_RETURN_NONE;
    PyObject *lock = Py_NewRef(PyList_GET_ITEM(place, 0)), *is_taken = PyObject_CallMethodNoArgs(lock, acquire_name);
    if (!is_taken) Py_CLEAR(lock);
    Py_XDECREF(is_taken);
    return lock;
}

static void drop_quick_lock(PyObject *lock) {
    Raised raised;
    PyErr_Fetch(&raised.type, &raised.error, &raised.traceback);
    if (lock != Py_None) Py_XDECREF(PyObject_CallMethodNoArgs(lock, release_name));
    PyErr_Restore(raised.type, raised.error, raised.traceback);
    Py_DECREF(lock);
}

/* The frame ends with the error slot. */
static bool call_with_cffi(PyObject *function, const Input *inputs, Py_ssize_t input_count, const Frame *frame, Form result, Value *raw) {
    PyObject *arguments[2 * MOST_PARAMETERS];
    Py_ssize_t count = 0, words = 0, reals = 0;
    for (const Input *input = inputs; input < inputs + input_count; input++) {
        Shape shape = input->shape;
        if (is_real(shape.form)) arguments[count++] = as_it_is(frame->reals[reals++], shape);
        for (int i = 0; i < words_of(shape.form); i++) arguments[count++] = as_it_is((Value){.word = frame->words[words++]}, shape);
    }
    arguments[count++] = PyLong_FromUnsignedLong(frame->words[words]);
    PyObject *given = PyErr_Occurred() ? NULL : PyObject_Vectorcall(function, arguments, count, NULL);
    while (count) Py_XDECREF(arguments[--count]);
    if (!given) return false;
    *raw = result == FLOAT32 ? (Value){.narrow = (float)PyFloat_AsDouble(given)}
         : result == FLOAT64 ? (Value){.wide = PyFloat_AsDouble(given)}
         : (Value){.word = result == VOID ? 0 : PyLong_AsUnsignedLongMask(given)};
    Py_DECREF(given);
    return true;
}
