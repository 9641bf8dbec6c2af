/* What a remembered choice is put together from, with `functools.partial`, so that it runs no Python frame. */

FAST(construct) {
    if (!takes(count, 2, MOST_PARAMETERS) || !is_a(args[0], &PyType_Type)) return NULL;
    if (!PyType_IsSubtype((PyTypeObject *)args[0], wrapper_type)) return PyErr_Format(PyExc_TypeError, "%R is no Wrapper", args[0]);
    PyObject *arguments[MOST_PARAMETERS] = {new_wrapper((PyTypeObject *)args[0])};
    if (!arguments[0]) return NULL;
    fill((Wrapper *)arguments[0], NULL, false, NULL);
    memcpy(arguments + 1, args + 2, (count - 2) * sizeof(*args));
    PyObject *outcome = PyObject_Vectorcall(args[1], arguments, count - 1, NULL);
    if (!outcome) Py_CLEAR(arguments[0]);
    Py_XDECREF(outcome);
    return arguments[0];
}

FAST(spread) { return takes(count, 2, 2) && is_a(args[1], &PyTuple_Type) ? PyObject_Call(args[0], args[1], NULL) : NULL; }

FAST(then) {
    PyObject *first = takes(count, 2, PY_SSIZE_T_MAX) ? PyObject_Vectorcall(args[0], args + 2, count - 2, NULL) : NULL;
    if (first) Py_SETREF(first, PyObject_CallOneArg(args[1], first));
    return first;
}

FAST(or_else) {
    if (!takes(count, 2, PY_SSIZE_T_MAX)) return NULL;
    PyObject *result = PyObject_Vectorcall(args[0], args + 2, count - 2, NULL);
    if (result || !PyErr_ExceptionMatches(PyExc_Exception)) return result;
    PyErr_Clear();
    return PyObject_Vectorcall(args[1], args + 2, count - 2, NULL);
}

/* Placing: calls a function that takes all by position, for one set of keywords. */
typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *function, *places, *defaults; /* A byte for each parameter: its argument, or 255 for its default. */
} Placing;

static inline PyObject *call_target(PyObject *target, PyObject *const *args, Py_ssize_t count);

#define SELF ((Placing *)self)

static PyObject *placing_vectorcall(PyObject *self, PyObject *const *args, size_t flags, PyObject *names) {
    PyObject *placed[MOST_PARAMETERS];
    const unsigned char *places = (unsigned char *)PyBytes_AS_STRING(SELF->places);
    Py_ssize_t count = PyBytes_GET_SIZE(SELF->places), given = PyVectorcall_NARGS(flags);
    for (Py_ssize_t i = 0; i < count; i++) placed[i] = places[i] < given ? args[places[i]] : PyTuple_GET_ITEM(SELF->defaults, i);
    return call_target(SELF->function, placed, count);
}

static PyObject *placing_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *function, *places, *defaults, *self;
    if (!PyArg_ParseTuple(args, "OSO!", &function, &places, &PyTuple_Type, &defaults) ||
        !takes(PyBytes_GET_SIZE(places), 0, Py_MIN(PyTuple_GET_SIZE(defaults), MOST_PARAMETERS)) ||
        !(self = PyType_GenericAlloc(type, 0)))
        return NULL;
    SELF->vectorcall = placing_vectorcall;
    SELF->function = Py_NewRef(function), SELF->places = Py_NewRef(places), SELF->defaults = Py_NewRef(defaults);
    return self;
}

static void placing_dealloc(PyObject *self) {
    Py_DECREF(SELF->function), Py_DECREF(SELF->places), Py_DECREF(SELF->defaults);
    PyObject_Free(self);
}

#undef SELF

static PyTypeObject placing_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Placing",
    .tp_basicsize = sizeof(Placing),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Placing, vectorcall),
    .tp_new = placing_new,
    .tp_call = PyVectorcall_Call,
    .tp_dealloc = placing_dealloc,
};
