/* Ends the view of an element that its `std::vector` has destroyed in place, which frees none of the view's memory.
 *
 * Such a vector is three pointers: to its first element, past its last, and past its room. It may be a private field,
 * so it is found by those values.
 */

enum { MOST_SEARCHED_BYTES = 2048 };

static PyObject *was_removed;

static inline bool is_element_of(const uintptr_t *vector, const Ref *ref) {
    uintptr_t first = vector[0], size = ref->kind->size;
    return first <= ref->address && ref->address < vector[2] && first <= vector[1] && vector[1] <= vector[2] &&
           !((ref->address - first) % size || (vector[1] - first) % size || (vector[2] - first) % size);
}

static inline void find_vector(Ref *view) {
    const Ref *parent = view->parent;
    if (view->death || !view->kind->size) return;
    if (view->address - parent->address < parent->kind->size) {
        view->element = parent->element;
    } else if (parent->kind->flags & HAS_VECTOR) {
        const uintptr_t *words = (const uintptr_t *)parent->address;
        for (size_t i = 0;
             !view->element && (i + 3) * sizeof(*words) <= Py_MIN(parent->kind->size, MOST_SEARCHED_BYTES); i++)
            if (view->address < words[i + 1] && is_element_of(words + i, view))
                view->vector = words + i, view->element = view;
    }
}

/* Comes after `catch_up`, which tells whether the vector is still there. */
static inline void check_element(const Ref *ref) {
    Ref *element = ref->element;
    if (!element || element->death || element->parent->death) return;
    if (element->address >= element->vector[1] && is_element_of(element->vector, element))
        kill_tree(element, was_removed, true);
}
