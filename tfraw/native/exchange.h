/* Calls a kernel, a function or a session with all its inputs at once. What is not plainly right is left to Python. */

enum { LARGEST_COPIED = 1 << 16 }; /* Up to here, copying an array is quicker than sharing it. */
enum { GIVES_TENSOR, GIVES_TUPLE, GIVES_ARRAYS };

typedef struct {
    Scratch scratch;
    Growing values, refs; /* The Refs are those of the Tensors among the values. */
    bool may_share;
    bool marks_odd_values; /* The callee will ask Python for each one's tensor. */
} Inputs;

static inline bool add_tensor(Inputs *inputs, PyObject *tensor, tfraw_value *value) {
    Ref *ref = ((Wrapper *)tensor)->ref;
    Ref **place = ref && keep(&inputs->scratch, (PyObject *)ref) ? add_item(&inputs->scratch, &inputs->refs, sizeof(ref)) : NULL;
    if (place) *place = ref, *value = (tfraw_value){TFRAW_VALUE_TENSOR, .data = (void *)ref->address};
    return place;
}

static bool add_array(Inputs *inputs, PyArrayObject *array, tfraw_value *value) {
    if (PyArray_NBYTES(array) <= LARGEST_COPIED || PyArray_TYPE(array) == NPY_OBJECT)
        return read_array(&inputs->scratch, array, value);
    if (!PyArray_IS_C_CONTIGUOUS(array)) return false; /* It would be copied twice. */
    if (!inputs->may_share || (uintptr_t)PyArray_DATA(array) % 64) return read_array(&inputs->scratch, array, value);
    PyObject *tensor = PyObject_CallOneArg(tensors.share, (PyObject *)array);
    bool is_added = tensor && Py_TYPE(tensor) == tensors.kind->wrapper && add_tensor(inputs, tensor, value);
    Py_XDECREF(tensor);
    return is_added;
}

/* What `connect_eager_tensors` was given. */
static struct {
    PyObject *type, *tensor_in, *has_no_tape;
    void *(*handle_of)(PyObject *);
} eager;

FAST(connect_eager_tensors) {
    if (!takes(count, 4, 4) || !(eager.handle_of = PyLong_AsVoidPtr(args[1]))) return NULL;
    eager.tensor_in = Py_NewRef(args[2]), eager.has_no_tape = Py_NewRef(args[3]), eager.type = Py_NewRef(args[0]);
    Py_RETURN_NONE;
}

static bool add_eager_tensor(Inputs *inputs, PyObject *given, tfraw_value *value) {
    PyObject *has_no_tape = PyObject_CallNoArgs(eager.has_no_tape);
    Py_XDECREF(has_no_tape);
    PyObject *address = has_no_tape == Py_True ? call_on_address(eager.tensor_in, NULL, eager.handle_of(given)) : NULL;
    *value = (tfraw_value){TFRAW_VALUE_TENSOR, .data = address ? PyLong_AsVoidPtr(address) : NULL};
    Py_XDECREF(address);
    return value->data && keep(&inputs->scratch, given);
}

static inline bool add_value(Inputs *inputs, PyObject *given) {
    tfraw_value *value = add_item(&inputs->scratch, &inputs->values, sizeof(tfraw_value));
    if (!value) return false;
    if (Py_TYPE(given) == tensors.kind->wrapper) return add_tensor(inputs, given, value);
    if (PyArray_CheckExact(given)) return add_array(inputs, (PyArrayObject *)given, value);
    if ((PyObject *)Py_TYPE(given) == eager.type && inputs->may_share) return add_eager_tensor(inputs, given, value);
    if (!PyArray_IsScalar(given, Generic))
        return read_nest(&inputs->scratch, given, value) || (*value = (tfraw_value){TFRAW_VALUE_LOOSE}, inputs->marks_odd_values);
    PyObject *array = PyArray_FromScalar(given, NULL);
    bool is_added = array && PyArray_TYPE((PyArrayObject *)array) != NPY_OBJECT && add_array(inputs, (PyArrayObject *)array, value);
    Py_XDECREF(array);
    return is_added;
}

static bool add_list(Inputs *inputs, PyObject *given) {
    if (!is_sequence(given)) return false;
    PyObject *items = PySequence_Tuple(given); /* Python code may run meanwhile, and change a list. */
    tfraw_value *head = items ? add_item(&inputs->scratch, &inputs->values, sizeof(tfraw_value)) : NULL;
    if (head) *head = (tfraw_value){TFRAW_VALUE_LIST, .length = PyTuple_GET_SIZE(items)};
    bool is_added = head;
    for (Py_ssize_t i = 0; is_added && i < PyTuple_GET_SIZE(items); i++)
        is_added = add_value(inputs, PyTuple_GET_ITEM(items, i));
    Py_XDECREF(items);
    return is_added;
}

/* An output may share an input's buffer, and so needs whatever that needs, such as its allocator. */
static PyObject *own_output(void *address, const Inputs *inputs, PyObject *receiver) {
    PyObject *tensor = engine->own(tensors.kind, (uintptr_t)address);
    Ref *ref = tensor ? ((Wrapper *)tensor)->ref : NULL;
    int outcome = ref && receiver && ((Wrapper *)receiver)->ref ? engine->inherit(ref, ((Wrapper *)receiver)->ref, false) : 0;
    for (size_t i = 0; ref && !outcome && i < inputs->refs.count; i++)
        outcome = engine->inherit(ref, ((Ref **)inputs->refs.items)[i], false);
    if (outcome) Py_CLEAR(tensor);
    return tensor;
}

/* Takes over the outputs, also of a call that has raised. */
static PyObject *collect(const tfraw_exchange *exchange, Inputs *inputs, PyObject *receiver, int gives) {
    size_t count = exchange->output_count, holding = 0;
    Ref **refs = inputs->refs.items;
    for (size_t i = 0; i < inputs->refs.count; i++) /* So that the time is not their number times that of the outputs. */
        if (refs[i]->root->kept || refs[i]->root->kind != tensors.kind) refs[holding++] = refs[i];
    inputs->refs.count = holding;

    if (!PyErr_Occurred() && gives == GIVES_TENSOR && count == 1) return own_output(exchange->outputs[0], inputs, receiver);
    PyObject *results = PyErr_Occurred() ? NULL : gives == GIVES_ARRAYS ? PyList_New(count) : PyTuple_New(count);
    for (size_t i = 0; i < count; i++) {
        if (!results) {
            tensors.kind->release(exchange->outputs[i]);
            continue;
        }
        PyObject *result = own_output(exchange->outputs[i], inputs, receiver);
        if (result && gives == GIVES_ARRAYS) Py_SETREF(result, array_on(result));
        if (result) PySequence_Fast_ITEMS(results)[i] = result;
        else Py_CLEAR(results);
    }
    return results;
}

typedef struct {
    PyObject_HEAD
    PyObject *member, *receiver, *detail; /* `member(receiver, address of the exchange, detail)` makes the call. */
    PyObject *lists;                      /* A byte for each input: whether it is a list. */
    PyObject *pending_kind;
    int gives;
    bool marks_odd_values, loosens_arrays;
} Caller;

static PyObject *cross(const Caller *caller, Inputs *inputs) {
    void *few[8];
    tfraw_exchange exchange = {inputs->values.items, inputs->values.count, few, Py_ARRAY_LENGTH(few)};
    PyObject *address = PyLong_FromVoidPtr(&exchange), *arguments[] = {caller->receiver, address, caller->detail};
    if (!address) return NULL;
    PyObject *is_done = engine->call_reading(inputs->refs.items, inputs->refs.count, caller->member,
                                             arguments + !caller->receiver, 1 + !!caller->receiver + !!caller->detail);
    Py_DECREF(address);
    Py_XDECREF(is_done);
    if (is_done == Py_False) Py_RETURN_NOTIMPLEMENTED; /* Python says which input it was. */

    PyObject *result = collect(&exchange, inputs, caller->receiver, caller->gives);
    if (exchange.outputs != few) free(exchange.outputs);
    if (!exchange.pending) return result;
    Kind *kind = (Kind *)caller->pending_kind;
    if (!result) return kind->release(exchange.pending), NULL;
    Py_SETREF(result, engine->own(kind, (uintptr_t)exchange.pending));
    Ref *ref = result ? ((Wrapper *)result)->ref : NULL;
    int outcome = ref && ((Wrapper *)caller->receiver)->ref ? engine->hold(ref, (PyObject *)((Wrapper *)caller->receiver)->ref, NULL) : 0;
    for (size_t i = 0; ref && !outcome && i < inputs->refs.count; i++)
        outcome = engine->inherit(ref, ((Ref **)inputs->refs.items)[i], false);
    if (outcome) Py_CLEAR(result);
    return result;
}

static PyObject *exchange_values(const Caller *caller, PyObject *const *values, Py_ssize_t count) {
    if (!caller->member || (caller->lists && count != PyBytes_GET_SIZE(caller->lists))) Py_RETURN_NOTIMPLEMENTED;
    Inputs inputs;
    begin_scratch(&inputs.scratch);
    inputs.values = inputs.refs = (Growing){0};
    inputs.may_share = caller->receiver && caller->gives != GIVES_ARRAYS; /* A session may keep what it is fed. */
    inputs.marks_odd_values = caller->marks_odd_values;
    bool is_read = true;
    for (Py_ssize_t i = 0; is_read && i < count; i++)
        is_read = caller->lists && PyBytes_AS_STRING(caller->lists)[i] ? add_list(&inputs, values[i])
                                                                       : add_value(&inputs, values[i]);
    if (is_read && caller->loosens_arrays) ((tfraw_value *)inputs.values.items)->kind = TFRAW_VALUE_LOOSE;
    PyObject *result = is_read ? cross(caller, &inputs) : PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    end_scratch(&inputs.scratch);
    return result;
}

FAST(tensor_of_value) {
    if (!takes(count, 2, 3) || !has_tensors()) return NULL;
    if (PyObject_TypeCheck(args[0], engine->wrapper_type)) Py_RETURN_NOTIMPLEMENTED;
    Caller caller = {.member = tensors.exchange, .detail = args[1], .gives = GIVES_TENSOR};
    caller.loosens_arrays = optional(args, count, 2) == Py_True;
    return exchange_values(&caller, args, 1);
}

#define SELF ((Caller *)self)

static PyObject *call_slowly_name;

static PyObject *caller_call(PyObject *self, PyObject *args, PyObject *keywords) {
    if (keywords && PyDict_GET_SIZE(keywords))
        return PyErr_Format(PyExc_TypeError, "a %s takes its inputs by position", Py_TYPE(self)->tp_name);
    PyObject *result = exchange_values(SELF, &PyTuple_GET_ITEM(args, 0), PyTuple_GET_SIZE(args));
    if (result == Py_NotImplemented) Py_SETREF(result, PyObject_CallMethodOneArg(self, call_slowly_name, args));
    return result;
}

FAST(caller_exchange) {
    PyObject *values = takes(count, 1, 3) ? PySequence_Tuple(args[0]) : NULL;
    Caller caller = *SELF;
    if (count == 3) caller.member = args[1], caller.detail = args[2], caller.marks_odd_values = true;
    PyObject *result = values ? exchange_values(&caller, &PyTuple_GET_ITEM(values, 0), PyTuple_GET_SIZE(values)) : NULL;
    Py_XDECREF(values);
    return result;
}

static int caller_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(SELF->receiver);
    return 0;
}

/* It is never cleared, since a call on another thread may be using these. */
static void caller_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(SELF->member), Py_XDECREF(SELF->receiver), Py_XDECREF(SELF->detail), Py_XDECREF(SELF->lists);
    Py_TYPE(self)->tp_free(self);
}

FAST(caller_connect) {
    if (!takes(count, 4, 6) || !has_tensors() || !is_a(args[1], engine->wrapper_type) || !is_a(args[2], &PyBytes_Type)) return NULL;
    if (SELF->member) return PyErr_Format(PyExc_TypeError, "this %s is made already", Py_TYPE(self)->tp_name);
    if ((SELF->gives = PyLong_AsLong(args[3])) < 0 || (count == 6 && !is_a(args[5], engine->kind_type))) return NULL;
    SELF->receiver = Py_NewRef(args[1]), SELF->lists = Py_NewRef(args[2]);
    SELF->detail = Py_XNewRef(optional(args, count, 4)), SELF->pending_kind = optional(args, count, 5);
    SELF->member = Py_NewRef(args[0]);
    Py_RETURN_NONE;
}

#undef SELF

static PyTypeObject caller_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw._tensors.Caller",
    .tp_basicsize = sizeof(Caller),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_call = caller_call,
    .tp_traverse = caller_traverse,
    .tp_dealloc = caller_dealloc,
    .tp_methods = (PyMethodDef[]){METHOD("_connect", caller_connect), METHOD("_exchange", caller_exchange), {NULL}},
};
