/* Records a call's effects. They are the `Step`s of `routines.py`. Each has a Python function for what is not plain. */

enum { THE_RESULT = -1, MOST_CONSTANTS = 3 };

typedef enum { IN_PYTHON, ON_REF, FILL, WRITE_BACK, WATCH_RESULT, WATCH_ARGUMENT } StepKind;

typedef struct {
    StepKind kind;
    PyObject *(*method)(PyObject *, PyObject *const *, Py_ssize_t); /* Of a Ref. */
    int subject, input;
    PyObject *constants, *otherwise;
} Step;

typedef struct {
    Step *first;
    Py_ssize_t count;
} Steps;

/* One call that was made. What is null in `held` became nothing else. */
typedef struct {
    PyObject *const *values, *const *held;
    Py_ssize_t count;
} Made;

static bool read_step(PyObject *fields, Step *step, bool takes_shortcuts) {
    static const char *kinds[] = {"", "", "fill", "write back", "watch result", "watch argument"};
    const char *name;
    if (!PyArg_ParseTuple(fields, "OsiiO!", &step->otherwise, &name, &step->subject, &step->input, &PyTuple_Type, &step->constants))
        return false;
    for (size_t i = FILL; takes_shortcuts && i < Py_ARRAY_LENGTH(kinds); i++)
        if (!strcmp(name, kinds[i])) step->kind = (StepKind)i;
    for (const PyMethodDef *method = ref_methods; method->ml_name; method++)
        if (!strcmp(name, method->ml_name)) step->kind = ON_REF, step->method = (void *)method->ml_meth;
    return takes(PyTuple_GET_SIZE(step->constants), 0, MOST_CONSTANTS);
}

/* They are never freed, like their Call. */
static bool read_steps(PyObject *all, Steps *steps, bool takes_shortcuts) {
    if (!is_a(all, &PyTuple_Type)) return false;
    if ((steps->count = PyTuple_GET_SIZE(all)) && !(steps->first = PyMem_Calloc(steps->count, sizeof(Step))))
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < steps->count; i++)
        if (!read_step(PyTuple_GET_ITEM(all, i), &steps->first[i], takes_shortcuts)) return false;
    return true;
}

/* What is null in `items` is taken from `otherwise`. */
static PyObject *tuple_of(PyObject *const *items, PyObject *const *otherwise, Py_ssize_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(items[i] ? items[i] : otherwise[i]));
    return tuple;
}

/* Calls `function(result, values, held)`, or without `result` if that is null. */
static PyObject *call_python(PyObject *function, PyObject *result, const Made *made) {
    PyObject *arguments[] = {result, tuple_of(made->values, made->values, made->count), tuple_of(made->held, made->values, made->count)};
    PyObject *outcome = arguments[1] && arguments[2] ? PyObject_Vectorcall(function, arguments + !result, 3 - !result, NULL) : NULL;
    Py_XDECREF(arguments[1]), Py_XDECREF(arguments[2]);
    return outcome;
}

static inline PyObject *became(int index, PyObject *result, const Made *made) {
    if (index != THE_RESULT) return made->held[index];
    return result != Py_None ? (PyObject *)((Wrapper *)result)->ref : NULL;
}

/* These give NotImplemented, borrowed, to leave the step to Python. */

static inline PyObject *step_on_ref(const Step *step, PyObject *result, const Made *made) {
    PyObject *subject = became(step->subject, result, made);
    if (subject && is_slot(subject)) subject = (PyObject *)((Slot *)subject)->filled;
    if (!subject || !is_ref(subject)) return subject && step->otherwise != Py_None ? Py_NotImplemented : Py_NewRef(Py_None);
    PyObject *arguments[1 + MOST_CONSTANTS];
    Py_ssize_t count = 0;
    if (step->input >= 0) arguments[count++] = made->held[step->input] ? made->held[step->input] : made->values[step->input];
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(step->constants); i++)
        arguments[count++] = PyTuple_GET_ITEM(step->constants, i);
    Py_INCREF(subject); /* Replacing what it held can run code that closes the result. */
    PyObject *outcome = step->method(subject, arguments, count);
    PyObject *wrapper = step->subject == THE_RESULT ? result : made->values[step->subject];
    if (((Ref *)subject)->is_tracked && PyObject_TypeCheck(wrapper, wrapper_type)) track_wrapper((Wrapper *)wrapper);
    Py_DECREF(subject);
    return outcome;
}

/* Its constants say whether the object is owned, and whether `input` is what it lies in. */
static PyObject *step_filling(const Step *step, PyObject *result, const Made *made) {
    PyObject *slot = made->held[step->subject];
    if (!slot || !is_slot(slot)) return Py_NotImplemented;
    PyObject *parent = PyTuple_GET_ITEM(step->constants, 1) == Py_True ? became(step->input, result, made) : NULL;
    return fill_slot((Slot *)slot, PyTuple_GET_ITEM(step->constants, 0) == Py_True, parent);
}

/* Its constants are the container's Kind, the class of collection that can take its contents, and what gives those. */
static PyObject *step_writing_back(const Step *step, const Made *made) {
    PyObject *value = made->values[step->subject], *ref = made->held[step->subject];
    if ((PyObject *)Py_TYPE(value) != PyTuple_GET_ITEM(step->constants, 1)) return Py_NotImplemented;
    PyObject *container = new_wrapper(((Kind *)PyTuple_GET_ITEM(step->constants, 0))->wrapper);
    if (!container) return NULL;
    fill((Wrapper *)container, (Ref *)Py_NewRef(ref), true, NULL);
    PyObject *contents = PyObject_CallOneArg(PyTuple_GET_ITEM(step->constants, 2), container);
    Py_DECREF(container);
    int outcome = !contents ? -1
                : PyList_CheckExact(value) ? PyList_SetSlice(value, 0, PY_SSIZE_T_MAX, contents)
                : PyByteArray_Resize(value, PyBytes_GET_SIZE(contents));
    if (!outcome && !PyList_CheckExact(value)) memcpy(PyByteArray_AS_STRING(value), PyBytes_AS_STRING(contents), PyBytes_GET_SIZE(contents));
    Py_XDECREF(contents);
    return outcome ? NULL : Py_NewRef(Py_None);
}

/* Its constants are a member, and what that gives for a Status that is OK. One with a state may have failed before. */
static PyObject *step_watching(const Step *step, const Made *made) {
    PyObject *status = made->values[step->subject];
    if (!PyObject_TypeCheck(status, wrapper_type) || ((Wrapper *)status)->state) return Py_NotImplemented;
    PyObject *answer = PyObject_CallOneArg(PyTuple_GET_ITEM(step->constants, 0), status);
    if (!answer || answer == PyTuple_GET_ITEM(step->constants, 1)) return answer;
    Py_DECREF(answer);
    return Py_NotImplemented;
}

/* Python looks whether the calling statement drops the result, and gives True if nothing is ever dropped at that place. */
static PyObject *step_watching_result(const Step *step, PyObject *result, const Made *made) {
    static struct { PyCodeObject *code; int offset; } harmless[64];
    if (PyTuple_GET_SIZE(step->constants)) /* The Ref of every Status that is OK. */
        return (PyObject *)((Wrapper *)result)->ref == PyTuple_GET_ITEM(step->constants, 0) ? Py_NewRef(Py_None) : Py_NotImplemented;
    PyFrameObject *frame = result == Py_True ? NULL : PyEval_GetFrame();
    if (!frame) Py_RETURN_NONE;
    PyCodeObject *code = PyFrame_GetCode(frame);
#if PY_VERSION_HEX >= 0x030B0000
    int offset = PyFrame_GetLasti(frame);
#else
    int offset = frame->f_lasti;
#endif
    __auto_type known = &harmless[((uintptr_t)code / 64 + offset / 2) % Py_ARRAY_LENGTH(harmless)];
    PyObject *outcome = known->code == code && known->offset == offset ? Py_NewRef(Py_None) : call_python(step->otherwise, result, made);
    if (outcome != Py_True) return Py_DECREF((PyObject *)code), outcome;
    known->offset = offset;
    Py_XSETREF(known->code, code);
    return outcome;
}

static __attribute__((noinline)) bool take_steps(Steps steps, PyObject *result, const Made *made) {
    for (const Step *step = steps.first; step < steps.first + steps.count; step++) {
        PyObject *outcome = step->kind == ON_REF ? step_on_ref(step, result, made)
                          : step->kind == FILL ? step_filling(step, result, made)
                          : step->kind == WRITE_BACK ? step_writing_back(step, made)
                          : step->kind == WATCH_ARGUMENT ? step_watching(step, made)
                          : step->kind == WATCH_RESULT ? step_watching_result(step, result, made) : Py_NotImplemented;
        if (outcome == Py_NotImplemented) outcome = call_python(step->otherwise, result, made);
        if (!outcome) return false;
        Py_DECREF(outcome);
    }
    return true;
}

/* For effects that come after the call has returned: `take_step(step, result, values, held)`. */
FAST(take_step) {
    Step step = {0};
    if (!takes(count, 4, 4) || !read_step(args[0], &step, false)) return NULL;
    PyObject *values = PySequence_Tuple(args[2]), *held = values ? PySequence_Tuple(args[3]) : NULL;
    bool is_taken = held && take_steps((Steps){&step, 1}, args[1],
                                       &(Made){PySequence_Fast_ITEMS(values), PySequence_Fast_ITEMS(held), PyTuple_GET_SIZE(held)});
    Py_XDECREF(values), Py_XDECREF(held);
    return is_taken ? Py_NewRef(Py_None) : NULL;
}
