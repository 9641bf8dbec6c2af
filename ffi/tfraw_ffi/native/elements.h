/* Ends the view of an element that its `std::vector` has destroyed in place, which frees none of the view's memory.
 *
 * The generator reads from the headers where a class has its vectors, private ones too. Each is three pointers: to its
 * first element, past its last, and past its room.
 */

static PyObject *was_removed;

static inline bool lies_in_room(const uintptr_t *vector, const Ref *ref) {
    return vector[0] <= ref->address && ref->address < vector[2];
}

static inline void find_vector(Ref *view) {
    const Ref *parent = view->parent;
    if (view->death) return;
    if (view->address - parent->address < parent->kind->size) return (void)(view->element = parent->element);
    PyObject *offsets = parent->kind->vectors;
    for (Py_ssize_t i = 0; offsets && i < PyTuple_GET_SIZE(offsets); i++) {
        const uintptr_t *vector = (uintptr_t *)(parent->address + PyLong_AsSize_t(PyTuple_GET_ITEM(offsets, i)));
        if (lies_in_room(vector, view) && view->address < vector[1]) view->vector = vector, view->element = view;
    }
}

/* Comes after `catch_up`, which tells whether the vector is still there. */
static inline void check_element(const Ref *ref) {
    Ref *element = ref->element;
    if (!element || element->death || element->parent->death) return;
    if (element->address >= element->vector[1] && lies_in_room(element->vector, element))
        kill_tree(element, was_removed, true);
}
