/* Call: runs one routine, step for step as `cffi_driver.py` does. Calls are never freed, like their classes. */

typedef struct {
    PyObject_VAR_HEAD
    vectorcallfunc vectorcall;
    PyObject *routine; /* It keeps alive every object below, and in the inputs and the output. */
    void *function;
    int waits, calls_back, only_looks, skipped;
    uint64_t writes;
    PyObject *defaults, *finish, *after_failure, *present, *recovery;
    PyObject *dropped; /* The dict of Statuses that nobody read. */
    Output output;
    Step steps[MOST_STEPS]; /* If there are any, they stand for `finish`. */
    int step_count;
    Input inputs[];
} Call;

static PyTypeObject call_type;

/* What is null in `items` is taken from `otherwise`. */
static PyObject *tuple_of(PyObject *const *items, PyObject *const *otherwise, Py_ssize_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(items[i] ? items[i] : otherwise[i]));
    return tuple;
}

/* Has the routine raise a clearer exception than the one that is set, if it knows one. */
RARE void explain(Call *call, PyObject *const *values) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject *result = PyObject_CallMethod(call->routine, "explain", "(N)", tuple_of(values, values, Py_SIZE(call)));
    if (result) {
        Py_DECREF(result);
        PyErr_Restore(type, error, traceback);
    } else {
        Py_XDECREF(type), Py_XDECREF(error), Py_XDECREF(traceback);
    }
}

static inline bool share_a_root(PyObject *a, PyObject *b) {
    return PyObject_TypeCheck(a, wrapper_type) && PyObject_TypeCheck(b, wrapper_type) &&
           ref_of((Wrapper *)a)->root == ref_of((Wrapper *)b)->root;
}

/* Python code, or another thread meanwhile, may have ended an argument that was found usable. */
static bool are_still_usable(PyObject *const *held, Py_ssize_t count) {
    catch_up();
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!held[i] || !is_ref(held[i])) continue;
        check_element((Ref *)held[i]);
        if (((Ref *)held[i])->death) return ref_index(held[i]) != NULL;
    }
    return true;
}

static __attribute__((noinline)) PyObject *lower(const Input *input, PyObject *value, PyObject *const *values) {
    PyObject *packed = input->from_packed ? pack_items(value, input->item) : NULL;
    PyObject *arguments[] = {value, input->count < 0 ? NULL : values[input->count]};
    if (!packed) return PyObject_Vectorcall(input->lower, arguments, input->count < 0 ? 1 : 2, NULL);
    PyObject *container = PyObject_CallOneArg(input->from_packed, packed);
    Py_DECREF(packed);
    if (container) Py_SETREF(container, Py_NewRef((PyObject *)ref_of((Wrapper *)container)));
    return container;
}

INLINED bool fill_frame(Call *call, Frame *frame, PyObject *const *values, PyObject **held, Py_ssize_t *begun) {
    bool ran_python = false;
    catch_up();
    for (Py_ssize_t i = 0; i < Py_SIZE(call); i++) {
        Input *input = &call->inputs[i];
        held[i] = NULL, *begun = i + 1;
        bool may_overlap = input->kept_apart && share_a_root(values[i], values[input->count]);
        if (!may_overlap && push_plain(frame, input, values[i], &held[i])) continue;
        ran_python = true;
        held[i] = lower(input, values[i], values);
        if (!held[i] || !push_lowered(frame, input->shape.form, held[i])) return false;
    }
    return !ran_python || are_still_usable(held, Py_SIZE(call));
}

/* Calls `hook(first, values, held)`, and steals `first`. */
static PyObject *call_hook(Call *call, PyObject *hook, PyObject *first, PyObject *const *values,
                           PyObject *const *held) {
    PyObject *arguments[] = {first, tuple_of(values, values, Py_SIZE(call)), tuple_of(held, values, Py_SIZE(call))};
    PyObject *result =
        hook && first && arguments[1] && arguments[2] ? PyObject_Vectorcall(hook, arguments, 3, NULL) : NULL;
    for (int i = 0; i < 3; i++) Py_XDECREF(arguments[i]);
    return result;
}

INLINED PyObject *conclude(Call *call, Value raw, PyObject *subject, PyObject *const *values, PyObject **held) {
    const Output *output = &call->output;
    PyObject *result = has_shortcut(output, raw)
        ? take_shortcut(output, raw, subject, held)
        : PyObject_CallFunction(output->lift, "NON", as_it_is(raw, output->shape), subject,
                                tuple_of(held, values, Py_SIZE(call)));
    for (int i = 0; result && i < call->step_count; i++)
        if (!take_step(&call->steps[i], result, values, held)) Py_CLEAR(result);
    if (result && !call->step_count && call->finish != Py_None)
        result = call_hook(call, call->finish, result, values, held);
    if (!result && call->recovery != Py_None && !PyErr_ExceptionMatches(PyExc_MemoryError))
        recover(call->recovery, values, held, Py_SIZE(call));
    if (result && call->present != Py_None) result = call_hook(call, call->present, result, values, held);
    if (result && output->shortcut == CONSTRUCTED) Py_SETREF(result, Py_NewRef(Py_None));
    return result;
}

RARE PyObject *fail(Call *call, tfraw_error *error, PyObject *const *values, PyObject **held) {
    PyObject *undone = Py_NewRef(Py_None);
    if (call->after_failure != Py_None) undone = call_hook(call, call->after_failure, undone, values, held);
    if (!undone && call->recovery != Py_None) recover(call->recovery, values, held, Py_SIZE(call));
    Py_XDECREF(undone);
    return undone ? PyObject_CallMethod(call->routine, "fail", "N", PyLong_FromVoidPtr(error)) : NULL;
}

INLINED bool runs_python_afterwards(const Call *call, Value raw) {
    return (!call->step_count && call->finish != Py_None) || !has_shortcut(&call->output, raw) || adoption_hook;
}

RARE bool raise_dropped(Call *call) {
    PyObject *outcome = PyObject_CallMethod(call->routine, "raise_dropped", NULL);
    Py_XDECREF(outcome);
    return !outcome;
}

/* Steals `result`, which is null if the call is raising already. */
RARE PyObject *deliver(Call *call, tfraw_error *failure, PyObject *result) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) PyException_SetTraceback(error, traceback);
    PyObject *delivered =
        PyObject_CallMethod(call->routine, "deliver", "NO", PyLong_FromVoidPtr(failure), error ? error : Py_None);
    if (!delivered) Py_CLEAR(result);
    Py_XDECREF(delivered);
    Py_XDECREF(type), Py_XDECREF(error), Py_XDECREF(traceback);
    return result;
}

INLINED PyObject *run_call(Call *call, PyObject *const *args, Py_ssize_t count) {
    PyObject *const *values = args + call->skipped, *padded[MOST_WORDS + MOST_REALS], *held[MOST_WORDS + MOST_REALS];
    Py_ssize_t given = count - call->skipped, required = Py_SIZE(call) - PyTuple_GET_SIZE(call->defaults), begun = 0;
    if (given != Py_SIZE(call)) {
        if (!takes(given, required, Py_SIZE(call))) return NULL;
        for (Py_ssize_t i = 0; i < Py_SIZE(call); i++)
            padded[i] = i < given ? values[i] : PyTuple_GET_ITEM(call->defaults, i - required);
        values = padded;
    }

    if (PyDict_GET_SIZE(call->dropped) && raise_dropped(call)) return NULL;
    PyObject *result = NULL;
    Frame frame;
    frame.word_count = frame.real_count = 0;
    Claim claim = {held, Py_SIZE(call), call->writes, call->calls_back, call->calls_back, call->only_looks};
    bool is_ready = fill_frame(call, &frame, values, held, &begun);
    bool is_claimed = is_ready && (call->waits || claims); /* Under the GIL, no other call can begin. */
    if (is_claimed) {
        bool may_have_waited = claims != NULL;
        is_ready = is_claimed = begin_claim(&claim);
        if (is_ready && may_have_waited && !(is_ready = are_still_usable(held, begun))) delist(&claim);
    }
    if (is_ready) {
        tfraw_error *error = NULL;
        push(&frame, (Word)&error);
        Ref *spared = root_to_spare(&claim), *outer = spared ? begin_sparing(spared) : NULL;
        begin_call();
        claim.delays_fork = call->waits;
        PyThreadState *thread = call->waits ? PyEval_SaveThread() : NULL;
        Value raw = call_function(call->function, &frame, is_real(call->output.shape.form));
        if (thread) __atomic_store_n(&claim.delays_fork, false, __ATOMIC_RELAXED), PyEval_RestoreThread(thread);
        end_call();
        if (spared) end_sparing(outer);
        if (is_claimed) delist(&claim);
        Raised signal = error || runs_python_afterwards(call, raw) ? take_signal() : (Raised){0};
        if (error && error->kind != TFRAW_ERROR_CALLBACK) {
            result = fail(call, error, values, held);
        } else {
            result = conclude(call, raw, count ? args[0] : Py_None, values, held);
            if (error) result = deliver(call, error, result);
        }
        if (signal.type) {
            Py_CLEAR(result);
            PyErr_Restore(signal.type, signal.error, signal.traceback);
        }
    } else {
        explain(call, values);
    }
    for (Py_ssize_t i = 0; i < begun; i++) Py_XDECREF(held[i]);
    return result;
}

static PyObject *call_vectorcall(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    if (keywords && PyTuple_GET_SIZE(keywords)) return PyErr_Format(PyExc_TypeError, "a Call takes no keywords");
    return run_call((Call *)self, args, PyVectorcall_NARGS(flags));
}

FAST(accelerate) {
    PyObject *inputs, *output, *explainer, *before, *steps;
    Call head = {0};
    unsigned long function;
    if (!takes(count, 2, 2) || !is_a(args[0], &PyTuple_Type) || !is_a(args[1], &PyDict_Type)) return NULL;
    if (!PyArg_ParseTuple(args[0], "kpiO!O!O!OOOppOO!OO", &function, &head.waits, &head.skipped, &PyTuple_Type, &inputs,
                          &PyTuple_Type, &head.defaults, &PyTuple_Type, &output, &head.finish, &explainer,
                          &head.after_failure, &head.calls_back, &head.only_looks, &before, &PyTuple_Type, &steps,
                          &head.present, &head.recovery))
        return NULL;
    Call *call = (Call *)PyType_GenericAlloc(&call_type, PyTuple_GET_SIZE(inputs));
    if (!call) return NULL;
    bool is_read = read_output(output, &call->output);
    call->step_count = PyTuple_GET_SIZE(steps) <= MOST_STEPS ? PyTuple_GET_SIZE(steps) : 0;
    for (int i = 0; is_read && i < call->step_count; i++)
        is_read = read_step(PyTuple_GET_ITEM(steps, i), &call->steps[i]);
    int words = 1, reals = 0; /* The error slot is a word. */
    for (Py_ssize_t i = 0; is_read && i < Py_SIZE(call); i++) {
        is_read = read_input(PyTuple_GET_ITEM(inputs, i), &call->inputs[i]);
        call->writes |= (uint64_t)(call->inputs[i].writable && i < 64) << i % 64;
        words += words_of(call->inputs[i].shape.form), reals += is_real(call->inputs[i].shape.form);
    }
    if (!is_read || !KNOWS_THE_ABI || before != Py_None || words > MOST_WORDS || reals > MOST_REALS) {
        Py_DECREF((PyObject *)call);
        return is_read ? Py_NewRef(Py_None) : NULL;
    }
    call->vectorcall = call_vectorcall, call->function = (void *)function;
    call->routine = Py_NewRef(args[0]), call->dropped = Py_NewRef(args[1]);
    call->after_failure = head.after_failure, call->present = head.present, call->recovery = head.recovery;
    call->calls_back = head.calls_back, call->only_looks = head.only_looks;
    call->waits = head.waits, call->skipped = head.skipped, call->defaults = head.defaults, call->finish = head.finish;
    return (PyObject *)call;
}

/* For the cffi driver. The outcome goes into a list, since Python could lose a result to a signal before it stores it. */
FAST(call_claiming) {
    if (!takes(count, 7, PY_SSIZE_T_MAX) || !is_a(args[0], &PyList_Type) || !is_a(args[1], &PyTuple_Type)) return NULL;
    Claim claim = {&PyTuple_GET_ITEM(args[1], 0), PyTuple_GET_SIZE(args[1]), PyLong_AsUnsignedLongMask(args[2]),
                   args[3] == Py_True, args[4] == Py_True, args[5] == Py_True};
    if (PyErr_Occurred() || !begin_claim(&claim)) return NULL;
    Ref *spared = root_to_spare(&claim), *outer = spared ? begin_sparing(spared) : NULL;
    begin_call();
    PyObject *raw = PyObject_Vectorcall(args[6], args + 7, count - 7, NULL);
    end_call();
    if (spared) end_sparing(outer);
    delist(&claim);
    if (!raw) return NULL;
    Raised signal = take_signal();
    if (signal.type) PyErr_NormalizeException(&signal.type, &signal.error, &signal.traceback);
    PyObject *outcome = Py_BuildValue("NO", raw, signal.error ? signal.error : Py_None);
    Py_XDECREF(signal.type), Py_XDECREF(signal.error), Py_XDECREF(signal.traceback);
    int is_stored = outcome ? PyList_SetSlice(args[0], 0, 0, outcome) : -1;
    Py_XDECREF(outcome);
    return is_stored < 0 ? NULL : Py_NewRef(Py_None);
}

static PyTypeObject call_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Call",
    .tp_basicsize = sizeof(Call),
    .tp_itemsize = sizeof(Input),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Call, vectorcall),
    .tp_call = PyVectorcall_Call,
};
