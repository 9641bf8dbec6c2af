/* Reads a Python number, a string, or evenly nested lists of them, as a tfraw_value. It runs no Python code. */

enum { DT_DOUBLE = 2, DT_STRING = 7, DT_INT64 = 9, DT_BOOL = 10 }; /* Part of TensorFlow's file formats. */
enum { DEEPEST_NEST = 32 };

typedef union { double real; int64_t whole; } Number;

typedef struct {
    Scratch *scratch;
    tfraw_value *value;
    union { bool *bools; Number *numbers; tfraw_string *strings; void *any; } elements;
    size_t count;
} Nest;

INLINED bool read_leaf(Nest *nest, PyObject *leaf) {
    int32_t *type = &nest->value->type;
    size_t at = nest->count++;
    if (*type == DT_STRING) return read_text(leaf, &nest->elements.strings[at]) && keep(nest->scratch, leaf);
    if (*type == DT_BOOL) return nest->elements.bools[at] = leaf == Py_True, PyBool_Check(leaf);
    Number *numbers = nest->elements.numbers;
    if (PyFloat_CheckExact(leaf)) {
        for (size_t i = 0; *type == DT_INT64 && i < at; i++) numbers[i].real = (double)numbers[i].whole;
        return *type = DT_DOUBLE, numbers[at].real = PyFloat_AS_DOUBLE(leaf), true;
    }
    int overflow = 0;
    long number = 0;
    if (PyLong_CheckExact(leaf)) number = read_long(leaf, &overflow);
    else if (!read_numpy_integer(leaf, &number)) return false; /* In a list, NumPy's integers count as Python's. */
    numbers[at] = *type == DT_INT64 ? (Number){.whole = number} : (Number){.real = (double)number};
    return !overflow;
}

static bool read_rows(Nest *nest, PyObject *rows, int depth) {
    if (!is_sequence(rows) || PySequence_Fast_GET_SIZE(rows) != nest->value->sizes[depth]) return false;
    PyObject **items = PySequence_Fast_ITEMS(rows);
    bool are_leaves = depth + 1 == nest->value->length;
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(rows); i++)
        if (!(are_leaves ? read_leaf(nest, items[i]) : read_rows(nest, items[i], depth + 1))) return false;
    return true;
}

static bool read_nest(Scratch *scratch, PyObject *whole, tfraw_value *value) {
    int64_t sizes[DEEPEST_NEST];
    size_t rank = 0, count = 1;
    PyObject *first = whole;
    for (; first && is_sequence(first); first = sizes[rank++] ? PySequence_Fast_ITEMS(first)[0] : NULL) {
        if (rank == DEEPEST_NEST) return false;
        if (__builtin_mul_overflow(count, sizes[rank] = PySequence_Fast_GET_SIZE(first), &count)) return false;
    }
    int type = !first || PyFloat_CheckExact(first) ? DT_DOUBLE
             : PyLong_CheckExact(first) || is_numpy_integer(first) ? DT_INT64
             : PyBool_Check(first) ? DT_BOOL
             : PyUnicode_CheckExact(first) || PyBytes_CheckExact(first) ? DT_STRING : 0;
    if (!type || (type == DT_STRING && !make_room(scratch, &scratch->kept, count, sizeof(PyObject *)))) return false;
    void *elements = take_room(scratch, count, type == DT_STRING ? sizeof(tfraw_string) : type == DT_BOOL ? 1 : 8);
    int64_t *kept_sizes = take_room(scratch, rank, sizeof(*sizes));
    if (!elements || !kept_sizes) return false;
    *value = (tfraw_value){TFRAW_VALUE_LOOSE, type, rank, memcpy(kept_sizes, sizes, rank * sizeof(*sizes)), elements};
    Nest nest = {scratch, value, {.any = elements}, 0};
    return rank ? read_rows(&nest, whole, 0) : read_leaf(&nest, whole);
}
