/* Records the effects that are no more than a call of one Ref's method. They are the `RefStep`s of `routines.py`. */

enum { MOST_STEPS = 12, THE_RESULT = -1 };

typedef struct {
    PyObject *(*method)(PyObject *, PyObject *const *, Py_ssize_t);
    int subject, input;
    PyObject *constants;
} Step;

static bool read_step(PyObject *fields, Step *step) {
    const char *name;
    if (!PyArg_ParseTuple(fields, "siiO!", &name, &step->subject, &step->input, &PyTuple_Type, &step->constants))
        return false;
    for (const PyMethodDef *method = ref_methods; method->ml_name; method++)
        if (!strcmp(name, method->ml_name)) step->method = (void *)method->ml_meth;
    if (!step->method || PyTuple_GET_SIZE(step->constants) > 2) PyErr_Format(PyExc_ValueError, "no step is %R", fields);
    return !PyErr_Occurred();
}

static inline bool take_step(const Step *step, PyObject *result, PyObject *const *values, PyObject *const *held) {
    PyObject *subject = step->subject != THE_RESULT ? held[step->subject]
                      : result != Py_None ? (PyObject *)((Wrapper *)result)->ref : NULL;
    if (!subject || !is_ref(subject)) return true;
    PyObject *arguments[3];
    Py_ssize_t count = 0;
    if (step->input >= 0) arguments[count++] = held[step->input] ? held[step->input] : values[step->input];
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(step->constants); i++)
        arguments[count++] = PyTuple_GET_ITEM(step->constants, i);
    Py_INCREF(subject); /* Replacing what it held can run code that closes the result. */
    PyObject *outcome = step->method(subject, arguments, count);
    PyObject *wrapper = step->subject == THE_RESULT ? result : values[step->subject];
    if (((Ref *)subject)->is_tracked && PyObject_TypeCheck(wrapper, wrapper_type)) track_wrapper((Wrapper *)wrapper);
    Py_DECREF(subject);
    Py_XDECREF(outcome);
    return outcome != NULL;
}

/* For the cffi driver: `take_step(step, result, values, held)`. */
FAST(take_one_step) {
    Step step = {0};
    if (!takes(count, 4, 4) || !read_step(args[0], &step)) return NULL;
    PyObject *values = PySequence_Tuple(args[2]), *held = values ? PySequence_Tuple(args[3]) : NULL;
    bool is_taken = held && take_step(&step, args[1], &PyTuple_GET_ITEM(values, 0), &PyTuple_GET_ITEM(held, 0));
    Py_XDECREF(values), Py_XDECREF(held);
    return is_taken ? Py_NewRef(Py_None) : NULL;
}
