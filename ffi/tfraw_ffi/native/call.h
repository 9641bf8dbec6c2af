/* Call: runs one routine. Calls are never freed, like their classes. */

typedef struct {
    PyObject_VAR_HEAD
    vectorcallfunc vectorcall;
    void *function;
    int waits, calls_back, only_looks, leaves_elements, skipped, unboxes;
    bool is_bare; /* It has no effects, and C makes the call and its result. */
    uint64_t writes, ended;
    PyObject *dropped; /* The dict of Statuses that nobody read. */
    Output output;
    PyObject *routine;                  /* It keeps alive its parts below, and those of the inputs and the output. */
    PyObject *through_cffi, *lock_list; /* Null if the arguments go in registers. */
    PyObject *defaults, *before;
    int recovers;
    Steps effects, checks, after_failure;
    Input inputs[];
} Call;

static PyTypeObject call_type;
static PyObject *unbox_name;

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

/* `before` sees what all inputs became, and may yet change what one of them stands for. */
RARE bool fill_frame_for_loan(Call *call, Frame *frame, PyObject *const *values, PyObject **held, Py_ssize_t *begun) {
    for (; *begun < Py_SIZE(call); *begun += 1)
        if (!(held[*begun] = lower(&call->inputs[*begun], values[*begun], values))) return false;
    PyObject *outcome = call_python(call->before, NULL, &(Made){values, held, *begun});
    Py_XDECREF(outcome);
    for (Py_ssize_t i = 0; outcome && i < *begun; i++)
        if (!push_lowered(frame, call->inputs[i].shape.form, held[i])) return false;
    return outcome && are_still_usable(held, *begun);
}

INLINED bool fill_frame(Call *call, Frame *frame, PyObject *const *values, PyObject **held, Py_ssize_t *begun) {
    if (call->before) return fill_frame_for_loan(call, frame, values, held, begun);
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

INLINED PyObject *lift(const Output *output, Value raw, PyObject *subject, const Made *made) {
    if (has_shortcut(output, raw)) return take_shortcut(output, raw, subject, made->held);
    return PyObject_CallFunction(output->lift, "NON", as_it_is(raw, output->shape), subject, tuple_of(made->held, made->values, made->count));
}

static PyObject *conclude(Call *call, Value raw, PyObject *subject, const Made *made) {
    PyObject *result = lift(&call->output, raw, subject, made);
    if (result && call->effects.count && !take_steps(call->effects, result, made)) Py_CLEAR(result);
    if (!result && call->recovers && !PyErr_ExceptionMatches(PyExc_MemoryError)) recover(call->effects, call->ended, made);
    if (result && call->checks.count && !take_steps(call->checks, result, made)) Py_CLEAR(result);
    if (result && call->unboxes) Py_SETREF(result, PyObject_CallMethodNoArgs(result, unbox_name));
    if (result && call->output.shortcut == CONSTRUCTED) Py_SETREF(result, Py_NewRef(Py_None));
    return result;
}

RARE PyObject *fail(Call *call, tfraw_error *error, const Made *made) {
    if (take_steps(call->after_failure, Py_None, made))
        return PyObject_CallMethod(call->routine, "fail", "N", PyLong_FromVoidPtr(error));
    if (call->recovers) recover(call->effects, call->ended, made);
    return NULL;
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

/* Steals `result`. What a signal's handler has raised takes its place. */
static inline PyObject *unless_signalled(PyObject *result, Raised signal) {
    if (!signal.type) return result;
    Py_XDECREF(result);
    PyErr_Restore(signal.type, signal.error, signal.traceback);
    return NULL;
}

/* A call in which only a callback has failed keeps its result and its effects. */
RARE PyObject *conclude_with_error(Call *call, tfraw_error *error, Value raw, PyObject *subject, const Made *made) {
    Raised signal = take_signal();
    bool has_failed = error->kind != TFRAW_ERROR_CALLBACK;
    return unless_signalled(has_failed ? fail(call, error, made) : deliver(call, error, conclude(call, raw, subject, made)), signal);
}

/* Gives what a call with a full frame has come to. */
static __attribute__((noinline)) PyObject *make_call(Call *call, Frame *frame, PyObject *subject, const Made *made) {
    Claim claim = {made->held, made->count, call->writes, call->calls_back, call->calls_back && !call->before,
                   call->only_looks, call->ended};
    bool may_have_waited = claims != NULL;
    bool is_claimed = call->waits || call->through_cffi || claims; /* Under the GIL, no other call can begin. */
    if (is_claimed && !begin_claim(&claim)) return NULL;
    PyObject *lock = call->through_cffi && !call->waits ? take_quick_lock(call->lock_list) : NULL;
    bool is_made = !(may_have_waited || call->through_cffi) || (!PyErr_Occurred() && are_still_usable(made->held, made->count));

    tfraw_error *error = NULL;
    Value raw;
    if (is_made) {
        push(frame, (Word)&error);
        begin_call();
        claim.delays_fork = call->waits || call->through_cffi;
        if (call->through_cffi) {
            is_made = call_with_cffi(call->through_cffi, call->inputs, made->count, frame, call->output.shape.form, &raw);
        } else {
            PyThreadState *thread = call->waits ? PyEval_SaveThread() : NULL;
            raw = call_function(call->function, frame, is_real(call->output.shape.form));
            if (thread) __atomic_store_n(&claim.delays_fork, false, __ATOMIC_RELAXED), PyEval_RestoreThread(thread);
        }
        end_call();
        if (!call->leaves_elements) end_elements_in(made->held, call->writes);
    }
    if (lock) drop_quick_lock(lock);
    if (is_claimed) delist(&claim);
    if (!is_made) return explain(call, made->values), NULL;

    if (error) return conclude_with_error(call, error, raw, subject, made);
    Raised signal = call->effects.count || !has_shortcut(&call->output, raw) || adoption_hook ? take_signal() : (Raised){0};
    return unless_signalled(conclude(call, raw, subject, made), signal);
}

/* The same for most calls: one that is bare, while no other is running. */
INLINED PyObject *make_bare_call(Call *call, Frame *frame, PyObject *subject, const Made *made) {
    tfraw_error *error = NULL;
    push(frame, (Word)&error);
    begin_call();
    Value raw = call_function(call->function, frame, is_real(call->output.shape.form));
    end_call();
    if (!call->leaves_elements) end_elements_in(made->held, call->writes);
    return error ? conclude_with_error(call, error, raw, subject, made) : take_shortcut(&call->output, raw, subject, made->held);
}

static PyObject *call_vectorcall(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    if (keywords && PyTuple_GET_SIZE(keywords)) return PyErr_Format(PyExc_TypeError, "a Call takes no keywords");
    Call *call = (Call *)self;
    PyObject *const *values = args + call->skipped, *padded[MOST_PARAMETERS], *held[MOST_PARAMETERS];
    Py_ssize_t count = PyVectorcall_NARGS(flags), given = count - call->skipped, begun = 0;
    if (given != Py_SIZE(call)) {
        Py_ssize_t required = Py_SIZE(call) - PyTuple_GET_SIZE(call->defaults);
        if (!takes(given, required, Py_SIZE(call))) return NULL;
        for (Py_ssize_t i = 0; i < Py_SIZE(call); i++)
            padded[i] = i < given ? values[i] : PyTuple_GET_ITEM(call->defaults, i - required);
        values = padded;
    }

    if (PyDict_GET_SIZE(call->dropped) && raise_dropped(call)) return NULL;
    PyObject *result = NULL, *subject = count ? args[0] : Py_None;
    Frame frame;
    frame.word_count = frame.real_count = 0;
    if (!fill_frame(call, &frame, values, held, &begun)) explain(call, values);
    else if (call->is_bare && !claims && !adoption_hook) result = make_bare_call(call, &frame, subject, &(Made){values, held, begun});
    else result = make_call(call, &frame, subject, &(Made){values, held, begun});
    for (Py_ssize_t i = 0; i < begun; i++) Py_XDECREF(held[i]);
    return result;
}

static bool read_routine(PyObject *routine, Call *call, bool takes_shortcuts) {
    PyObject *inputs, *output, *explainer, *effects, *checks, *after_failure;
    if (!PyArg_ParseTuple(routine, "kpiO!O!O!OOOOppppOpK", &call->function, &call->waits, &call->skipped, &PyTuple_Type, &inputs,
                          &PyTuple_Type, &call->defaults, &PyTuple_Type, &output, &explainer, &effects, &checks, &after_failure,
                          &call->unboxes, &call->calls_back, &call->only_looks, &call->leaves_elements, &call->before,
                          &call->recovers, &call->ended))
        return false;
    if (call->before == Py_None) call->before = NULL;
    for (Py_ssize_t i = 0; i < Py_SIZE(call); i++) {
        if (!read_input(PyTuple_GET_ITEM(inputs, i), &call->inputs[i], takes_shortcuts && !call->before)) return false;
        call->writes |= (uint64_t)(call->inputs[i].writable && i < 64) << i % 64;
    }
    return read_output(output, &call->output) && read_steps(effects, &call->effects, takes_shortcuts) &&
           read_steps(checks, &call->checks, takes_shortcuts) && read_steps(after_failure, &call->after_failure, takes_shortcuts);
}

FAST(new_call) {
    enum { PLACE_OF_INPUTS = 3 };
    PyObject *inputs = takes(count, 4, 4) ? PyTuple_GetItem(args[0], PLACE_OF_INPUTS) : NULL;
    if (!inputs || !is_a(inputs, &PyTuple_Type) || !is_a(args[1], &PyDict_Type)) return NULL;
    Call *call = (Call *)PyType_GenericAlloc(&call_type, PyTuple_GET_SIZE(inputs));
    bool is_accelerated = args[3] == Py_True;
    if (!call || !read_routine(args[0], call, is_accelerated)) return Py_XDECREF((PyObject *)call), NULL;
    call->vectorcall = call_vectorcall;
    call->routine = Py_NewRef(args[0]), call->dropped = Py_NewRef(args[1]);

    int words = 1, reals = 0; /* The error slot is a word. */
    for (Py_ssize_t i = 0; i < Py_SIZE(call); i++)
        words += words_of(call->inputs[i].shape.form), reals += is_real(call->inputs[i].shape.form);
    if (words + reals > MOST_PARAMETERS) return PyErr_Format(PyExc_TypeError, "a call can have at most %d parameters", MOST_PARAMETERS);
    if (!is_accelerated || !KNOWS_THE_ABI || words > MOST_WORDS || reals > MOST_REALS) {
        PyObject *made = PyObject_CallOneArg(args[2], args[0]);
        if (!made || !PyArg_ParseTuple(made, "OO!", &call->through_cffi, &PyList_Type, &call->lock_list)) return NULL;
    }
    Shortcut shortcut = call->output.shortcut;
    call->is_bare = !call->through_cffi && !call->waits && !call->before && !call->effects.count && !call->checks.count &&
                    !call->unboxes && shortcut != NO_SHORTCUT && shortcut != STATUS && shortcut != CONSTRUCTED;
    return (PyObject *)call;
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
