/* Sums up as much of a call's arguments as a choice has depended on, so that it also serves others like them. */

/* For which later calls a choice holds: those with as many arguments, of the same types, with arrays of the same kind, or
 * with all the same that ranking looks at. */
enum { HOLDS_ONCE, HOLDS_FOR_COUNT, HOLDS_FOR_TYPES, HOLDS_FOR_OUTLINES, HOLDS_FOR_TRAITS };
enum { MOST_KEY_WORDS = 160, DEEPEST_LISTED = 2 };
enum { MOST_LISTED = 16 };      /* A longer sequence stands for no braces, so the order of its items does not count. */
enum { LONGEST_TOLD_APART = 64 }; /* Only a `std::array` minds a length. */

typedef struct {
    int count;
    PyObject *kept; /* For a key that will be stored: a list for the objects whose addresses it has. */
    Word words[MOST_KEY_WORDS];
} Key;

static PyObject *summary_function;

/* All below give false, with or without an error, for what cannot be summed up. */

static inline bool add_word(Key *key, Word word) { return key->count < MOST_KEY_WORDS && (key->words[key->count++] = word, true); }

static inline bool add_identity(Key *key, void *object) {
    return add_word(key, (Word)object) && (!key->kept || PyList_Append(key->kept, object) == 0);
}

/* A bit that is the same for integers which fit the same types. */
static inline Word width_of(long number) {
    unsigned long magnitude = number < 0 ? ~number : number;
    int bits = magnitude > 1 ? 64 - __builtin_clzl(magnitude) : 0;
    return (Word)1 << (bits / 8 * 2 + (bits % 8 != 0) + 16 * (number < 0));
}

/* Adds to `traits` what the rank of a single value depends on besides its type. False for any other value. */
static inline bool gather_trait(PyObject *value, Word *traits) {
    long number;
    if (PyLong_Check(value)) return read_integer(value, &number) && (*traits |= width_of(number), true);
    if (PyFloat_Check(value)) return *traits |= 1 << overflows_float(PyFloat_AS_DOUBLE(value)), true;
    if (PyUnicode_Check(value) || PyBytes_Check(value) || value == Py_None || PyByteArray_Check(value) || PyComplex_Check(value) ||
        PySlice_Check(value))
        return true;
    if (PyObject_TypeCheck(value, wrapper_type)) {
        const Ref *ref = ref_of((Wrapper *)value);
        return *traits |= 1 << (((Wrapper *)value)->writable + 2 * !ref->death + 4 * !ref->address), true;
    }
    if (is_numpy_integer(value)) return read_integer(value, &number) && (*traits |= width_of(number), true);
    return is_numpy_scalar(value);
}

static bool add_array_traits(Key *key, PyArrayObject *array) {
    if (!add_word(key, PyArray_NDIM(array))) return false;
    for (int d = 0; d < PyArray_NDIM(array); d++)
        if (!add_word(key, Py_MIN(PyArray_DIM(array, d), LONGEST_TOLD_APART + 1))) return false;
    char kind = PyArray_DESCR(array)->kind;
    if (kind != 'i' && kind != 'u') return kind == 'b' || kind == 'f' || kind == 'c';
    PyArrayObject *longs = (PyArrayObject *)PyArray_FromArray(array, PyArray_DescrFromType(NPY_LONG), NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST);
    if (!longs) return false;
    Word widths = 0;
    const long *numbers = PyArray_DATA(longs);
    for (npy_intp i = 0, size = PyArray_SIZE(longs); i < size; i++) widths |= width_of(kind == 'u' && numbers[i] < 0 ? LONG_MIN : numbers[i]);
    Py_DECREF((PyObject *)longs);
    return add_word(key, widths);
}

/* Python knows other libraries' arrays, and the values whose type says all. It gives one object for each summary. */
static bool add_summary(Key *key, PyObject *value, int holds) {
    PyObject *summary = summary_function ? PyObject_CallOneArg(summary_function, value) : NULL;
    bool is_added = summary && (summary != Py_None || holds != HOLDS_FOR_TRAITS) && add_identity(key, summary);
    Py_XDECREF(summary);
    return is_added;
}

static bool add_traits(Key *key, PyObject *value, int holds, int depth) {
    Word traits = 0;
    if (!add_identity(key, Py_TYPE(value))) return false;
    if (gather_trait(value, &traits)) return holds != HOLDS_FOR_TRAITS || add_word(key, traits);
    if (is_ndarray(value)) {
        PyArrayObject *array = (PyArrayObject *)value;
        if (!add_identity(key, PyArray_DESCR(array))) return false;
        return holds == HOLDS_FOR_TRAITS ? add_array_traits(key, array) : add_word(key, !PyArray_NDIM(array));
    }
    if (!is_sequence(value)) return add_summary(key, value, holds);
    if (holds != HOLDS_FOR_TRAITS) return true;
    Py_ssize_t size = PySequence_Fast_GET_SIZE(value);
    if (depth == DEEPEST_LISTED || !add_word(key, Py_MIN(size, LONGEST_TOLD_APART + 1))) return false;
    if (size <= MOST_LISTED) {
        PyObject *items = PySequence_Tuple(value); /* Python code may run, and change a list. */
        bool is_added = items;
        for (Py_ssize_t i = 0; is_added && i < size; i++) is_added = add_traits(key, PyTuple_GET_ITEM(items, i), holds, depth + 1);
        Py_XDECREF(items);
        return is_added;
    }
    PyObject **items = PySequence_Fast_ITEMS(value);
    for (Py_ssize_t i = 0; i < size; i++)
        if (Py_TYPE(items[i]) != Py_TYPE(items[0]) || !gather_trait(items[i], &traits)) return false;
    return add_identity(key, Py_TYPE(items[0])) && add_word(key, traits);
}

/* `names` are those of the last arguments, or null. */
INLINED bool make_key(Key *key, int holds, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    key->count = 0;
    Py_ssize_t name_count = names ? PyTuple_GET_SIZE(names) : 0;
    add_word(key, holds | name_count << 8 | count << 32);
    for (Py_ssize_t i = 0; i < name_count; i++) {
        PyObject *name = Py_NewRef(PyTuple_GET_ITEM(names, i));
        if (!PyUnicode_CHECK_INTERNED(name)) PyUnicode_InternInPlace(&name);
        bool is_added = add_identity(key, name);
        Py_DECREF(name);
        if (!is_added) return false;
    }
    for (Py_ssize_t i = 0; holds != HOLDS_FOR_COUNT && i < count; i++)
        if (!(holds == HOLDS_FOR_TYPES ? add_identity(key, Py_TYPE(args[i])) : add_traits(key, args[i], holds, 0))) return false;
    return true;
}

static inline Word hash_of(const Key *key) {
    Word hash = 0;
    for (int i = 0; i < key->count; i++) hash = (hash ^ key->words[i]) * 0x9E3779B97F4A7C15;
    return hash >> 32;
}

FAST(summarize_with) {
    if (!takes(count, 1, 1)) return NULL;
    Py_XSETREF(summary_function, Py_NewRef(args[0]));
    Py_RETURN_NONE;
}

FAST(traits_of) {
    Key key;
    key.kept = NULL;
    if (make_key(&key, HOLDS_FOR_TRAITS, args, count, NULL)) return PyBytes_FromStringAndSize((char *)key.words, key.count * sizeof(Word));
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
