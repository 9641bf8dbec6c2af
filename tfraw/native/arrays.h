/* NumPy's arrays as tfraw_values, and tensors as arrays. */

static struct {
    Kind *kind;
    PyObject *exchange, *view, *view_strings; /* Its members. */
    PyObject *data_type_of, *dtype_of, *share;
    PyObject *data_types, *dtypes; /* What the first two gave. */
} tensors;

FAST(connect_tensors) {
    if (!takes(count, 7, 7) || !is_a(args[0], engine->kind_type)) return NULL;
    if (!(tensors.data_types = PyDict_New()) || !(tensors.dtypes = PyDict_New())) return NULL;
    PyObject **places[] = {&tensors.exchange,     &tensors.view,     &tensors.view_strings,
                           &tensors.data_type_of, &tensors.dtype_of, &tensors.share};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(places); i++) *places[i] = Py_NewRef(args[i + 1]);
    tensors.kind = (Kind *)args[0];
    Py_RETURN_NONE;
}

static inline bool has_tensors(void) {
    if (!tensors.kind) PyErr_SetString(PyExc_RuntimeError, "connect_tensors() must come first");
    return tensors.kind;
}

/* Borrowed. */
static inline PyObject *remembered(PyObject *answers, PyObject *function, PyObject *key) {
    PyObject *answer = PyDict_GetItemWithError(answers, key);
    if (answer || PyErr_Occurred() || !(answer = PyObject_CallOneArg(function, key))) return answer;
    PyObject *stored = PyDict_SetDefault(answers, key, answer);
    Py_DECREF(answer);
    return stored;
}

/* `member(receiver, address)`, without the receiver if that is null. */
static inline PyObject *call_on_address(PyObject *member, PyObject *receiver, const void *address) {
    PyObject *number = PyLong_FromVoidPtr((void *)address), *arguments[] = {receiver, number};
    PyObject *result = number ? PyObject_Vectorcall(member, arguments + !receiver, 1 + !!receiver, NULL) : NULL;
    Py_XDECREF(number);
    return result;
}

/* It may run Python code, and may fail with or without an error. */
static bool read_array(Scratch *scratch, PyArrayObject *array, tfraw_value *value) {
    PyObject *type = remembered(tensors.data_types, tensors.data_type_of, (PyObject *)PyArray_DESCR(array));
    if (!type || type == Py_None) return false;
    array = PyArray_GETCONTIGUOUS(array);
    bool is_kept = array && keep(scratch, (PyObject *)array);
    Py_XDECREF(array);
    int64_t *sizes = is_kept ? take_room(scratch, PyArray_NDIM(array), sizeof(int64_t)) : NULL;
    if (!sizes) return false;
    for (int d = 0; d < PyArray_NDIM(array); d++) sizes[d] = PyArray_DIM(array, d);
    *value = (tfraw_value){TFRAW_VALUE_ARRAY, PyLong_AsLong(type), PyArray_NDIM(array), sizes, PyArray_DATA(array)};
    if (value->type != DT_STRING) return true;

    size_t count = PyArray_SIZE(array);
    PyObject **items = PyArray_DATA(array);
    tfraw_string *strings = take_room(scratch, count, sizeof(tfraw_string));
    if (!(value->data = strings) || !make_room(scratch, &scratch->kept, count, sizeof(PyObject *))) return false;
    for (size_t i = 0; i < count; i++)
        if (!items[i] || !read_text(items[i], &strings[i]) || !keep(scratch, items[i])) return false;
    return true;
}

/* An array's base. NumPy asks it for a buffer before it makes the array writable again. */
typedef struct {
    PyObject_HEAD
    PyObject *ref;
    void *data;
    Py_ssize_t size;
    bool is_writable;
} Memory;

static int memory_buffer(PyObject *self, Py_buffer *buffer, int flags) {
    Memory *memory = (Memory *)self;
    return PyBuffer_FillInfo(buffer, self, memory->data, memory->size, !memory->is_writable, flags);
}

static void memory_dealloc(PyObject *self) {
    Py_DECREF(((Memory *)self)->ref);
    PyObject_Free(self);
}

static PyTypeObject memory_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw._tensors.TensorMemory",
    .tp_basicsize = sizeof(Memory),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = memory_dealloc,
    .tp_as_buffer = &(PyBufferProcs){memory_buffer},
};

static PyObject *copy_strings(PyObject *pinned, const tfraw_view *view) {
    PyArrayObject *array = (PyArrayObject *)PyArray_SimpleNew(view->rank, (npy_intp *)view->sizes, NPY_OBJECT);
    if (!array) return NULL;
    npy_intp count = PyArray_SIZE(array);
    PyObject **items = PyArray_DATA(array);
    tfraw_string *strings = PyMem_New(tfraw_string, count + 1);
    PyObject *done = strings ? call_on_address(tensors.view_strings, pinned, strings) : PyErr_NoMemory();
    for (npy_intp i = 0; done && i < count; i++) {
        Py_XSETREF(items[i], PyBytes_FromStringAndSize(strings[i].data, strings[i].size));
        if (!items[i]) Py_CLEAR(done);
    }
    PyMem_Free(strings);
    PyArray_CLEARFLAGS(array, NPY_ARRAY_WRITEABLE);
    if (!done) Py_CLEAR(array);
    Py_XDECREF(done);
    return (PyObject *)array;
}

static PyObject *view_numbers(PyObject *pinned, const tfraw_view *view, bool is_writable) {
    static _Alignas(64) char nowhere;
    PyObject *number = PyLong_FromLong(view->type);
    PyObject *dtype = number ? remembered(tensors.dtypes, tensors.dtype_of, number) : NULL;
    Py_XDECREF(number);
    if (!dtype) return NULL;
    void *data = view->data ? view->data : &nowhere;
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(dtype), view->rank,
                                           (npy_intp *)view->sizes, NULL, data, is_writable * NPY_ARRAY_WRITEABLE, NULL);
    Memory *memory = array ? PyObject_New(Memory, &memory_type) : NULL;
    if (memory) {
        memory->ref = Py_NewRef((PyObject *)((Wrapper *)pinned)->ref);
        memory->data = data, memory->size = PyArray_NBYTES((PyArrayObject *)array), memory->is_writable = is_writable;
    }
    if (!memory || PyArray_SetBaseObject((PyArrayObject *)array, (PyObject *)memory) < 0) Py_CLEAR(array);
    return array;
}

static PyObject *array_on(PyObject *tensor) {
    tfraw_view view;
    PyObject *pinned = call_on_address(tensors.view, tensor, &view);
    if (!pinned) return NULL;
    bool is_writable = view.is_writable && PyObject_TypeCheck(tensor, engine->wrapper_type) && ((Wrapper *)tensor)->writable;
    PyObject *array = view.type == DT_STRING ? copy_strings(pinned, &view) : view_numbers(pinned, &view, is_writable);
    Py_DECREF(pinned);
    return array;
}

FAST(array_of_tensor) { return takes(count, 1, 1) && has_tensors() ? array_on(args[0]) : NULL; }
