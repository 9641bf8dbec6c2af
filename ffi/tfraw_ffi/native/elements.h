/* Ends the view of an element that its container has destroyed in place, which frees none of the view's memory.
 *
 * The generator reads from the headers where a class has its `std::vector`s, private ones too. Each is three pointers: to
 * its first element, past its last, and past its room. So a view into one ends exactly when the vector shrinks past it.
 *
 * Nothing shows what other containers do. The generator tags each view that may lie in one, and such a view ends with any
 * call that changes an object above it.
 */

static PyObject *was_removed, *may_be_destroyed, *elements_tag;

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

static inline void note_tagged_view(Ref *view) {
    if (view->tag != elements_tag || view->vector || view->death) return;
    view->root->has_elements = true;
    for (Ref *above = view->parent; above && !above->leads_to_elements; above = above->parent) above->leads_to_elements = true;
}

static void end_elements_below(Ref *ref);

static void end_elements_among(Ref *first) {
    for (Ref *view = first, *next; view && !view->is_cut; view = next) {
        next = view->next_sibling;
        bool is_unchecked = view->tag == elements_tag && !view->vector;
        is_unchecked ? kill_tree(view, may_be_destroyed, true) : end_elements_below(view);
    }
}

static void end_elements_below(Ref *ref) {
    if (!ref->leads_to_elements) return;
    ref->leads_to_elements = false;
    end_elements_among(ref->first_alias);
    for (ViewList *list = &ref->parts; list; list = list->next) end_elements_among(list->first);
}

/* After a call. `writes` has a bit for each input that it may have changed. */
static inline void end_elements_in(PyObject *const *held, uint64_t writes) {
    for (uint64_t rest = writes; rest; rest &= rest - 1) {
        PyObject *changed = held[__builtin_ctzll(rest)];
        if (changed && is_ref(changed) && ((Ref *)changed)->root->has_elements)
            FOR_EACH_ALIAS(alias, (Ref *)changed) end_elements_below(alias);
    }
}
