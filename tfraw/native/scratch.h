/* Memory and references that last for one call. What is small lies on the stack. */

typedef struct Chunk {
    struct Chunk *older;
    max_align_t bytes[];
} Chunk;

typedef struct {
    void *items;
    size_t count, room;
} Growing;

typedef struct {
    char *next, *end;
    Chunk *chunks;
    Growing kept; /* Of strong references. */
    max_align_t first[96];
} Scratch;

static inline void begin_scratch(Scratch *scratch) {
    scratch->next = (char *)scratch->first, scratch->end = scratch->next + sizeof(scratch->first);
    scratch->chunks = NULL, scratch->kept = (Growing){0};
}

static inline void end_scratch(Scratch *scratch) {
    for (size_t i = 0; i < scratch->kept.count; i++) Py_DECREF(((PyObject **)scratch->kept.items)[i]);
    for (Chunk *chunk; (chunk = scratch->chunks); free(chunk)) scratch->chunks = chunk->older;
}

/* Like the functions below, it fails without an error, which leaves the work to the Python path. */
static inline void *take_room(Scratch *scratch, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > PY_SSIZE_T_MAX) return NULL;
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(scratch->end - scratch->next)) {
        size_t room = Py_MAX(size, 1 << 14);
        Chunk *chunk = malloc(sizeof(Chunk) + room);
        if (!chunk) return NULL;
        chunk->older = scratch->chunks, scratch->chunks = chunk;
        scratch->next = (char *)chunk->bytes, scratch->end = scratch->next + room;
    }
    return (scratch->next += size) - size;
}

static inline bool make_room(Scratch *scratch, Growing *array, size_t more, size_t item_size) {
    if (more <= array->room - array->count) return true;
    size_t room = 2 * array->room + Py_MAX(more, 8);
    void *items = take_room(scratch, room, item_size);
    if (items && array->count) memcpy(items, array->items, array->count * item_size);
    return items && (array->items = items, array->room = room);
}

static inline void *add_item(Scratch *scratch, Growing *array, size_t item_size) {
    return make_room(scratch, array, 1, item_size) ? (char *)array->items + array->count++ * item_size : NULL;
}

static inline bool keep(Scratch *scratch, PyObject *object) {
    PyObject **place = add_item(scratch, &scratch->kept, sizeof(PyObject *));
    return place && (*place = Py_NewRef(object));
}
