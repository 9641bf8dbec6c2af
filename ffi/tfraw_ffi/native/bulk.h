/* Lists of numbers or strings, packed as the shim's `helpers/bulk.h` describes. */

static PyObject *pack_array(PyArrayObject *array, Shape shape) {
    char kind = PyArray_DESCR(array)->kind;
    if (PyArray_NDIM(array) != 1 || shape.form == TEXT || !strchr("biuf", kind)) return NULL;
    if (has_shape(array, shape, true)) return PyBytes_FromStringAndSize(PyArray_DATA(array), PyArray_NBYTES(array));
    PyArray_Descr *wide_type = PyArray_DescrFromType(kind == 'f' ? NPY_DOUBLE : NPY_LONG);
    PyArrayObject *wide = (PyArrayObject *)PyArray_FromArray(array, wide_type, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST);
    size_t count = PyArray_SIZE(array), item_size = size_of_number(shape);
    PyObject *packed = wide ? PyBytes_FromStringAndSize(NULL, count * item_size) : NULL;
    for (size_t i = 0; packed && i < count; i++) {
        Value given = ((Value *)PyArray_DATA(wide))[i], number = given;
        bool fits = kind == 'b' ? shape.form == BOOL
                  : kind == 'f' ? real_as(given.wide, shape, &number)
                  : (kind == 'i' || (long)given.word >= 0) && integer_as(given.word, shape, &number);
        if (fits) memcpy(PyBytes_AS_STRING(packed) + i * item_size, &number, item_size);
        else Py_CLEAR(packed);
    }
    Py_XDECREF((PyObject *)wide);
    return packed;
}

/* Null, with no error, unless `values` is a plain list, tuple or array whose items plainly fit. It runs no Python code. */
static PyObject *pack_items(PyObject *values, Shape shape) {
    if (!PY_LITTLE_ENDIAN) return NULL;
    if (!is_sequence(values)) {
        PyObject *packed = is_ndarray(values) ? pack_array((PyArrayObject *)values, shape) : NULL;
        return PyErr_Clear(), packed;
    }
    PyObject **items = PySequence_Fast_ITEMS(values);
    size_t count = PySequence_Fast_GET_SIZE(values), item_size = size_of_number(shape), size = count * item_size;
    tfraw_string text;
    for (size_t i = 0; shape.form == TEXT && i < count; i++, size += text.size)
        if (!read_text(items[i], &text)) return NULL;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, size);
    if (!packed) return PyErr_Clear(), NULL;
    char *next = PyBytes_AS_STRING(packed);
    for (size_t i = 0; i < count; i++) {
        Value number;
        if (shape.form == TEXT) read_text(items[i], &text), number.word = text.size;
        else if (!read_number(items[i], shape, &number)) return Py_DECREF(packed), NULL;
        next = mempcpy(next, &number, item_size);
        if (shape.form == TEXT) next = mempcpy(next, text.data, text.size);
    }
    return packed;
}

static inline PyObject *as_it_is(Value raw, Shape shape);

static PyObject *unpack_item(const char **next, Shape shape, bool is_binary) {
    Value number = {.word = 0};
    memcpy(&number, *next, size_of_number(shape));
    *next += size_of_number(shape);
    if (shape.form != TEXT) return as_it_is(number, shape);
    const char *text = (*next += number.word) - number.word;
    return is_binary ? PyBytes_FromStringAndSize(text, number.word)
                     : PyUnicode_DecodeUTF8(text, number.word, "surrogateescape");
}

static bool read_shape_from(PyObject *name, Shape *shape) {
    const char *text = PyUnicode_AsUTF8(name);
    return text && read_shape(text, shape);
}

FAST(pack_elements) {
    Shape shape;
    if (!takes(count, 2, 2) || !read_shape_from(args[1], &shape)) return NULL;
    PyObject *packed = pack_items(args[0], shape);
    return packed ? packed : Py_NewRef(Py_None);
}
