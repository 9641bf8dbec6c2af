/* Slot: the one pointer of a `T**`, for a wrapper that the call may replace. `Slots` in `arrays.py` takes all else. */

typedef struct {
    PyObject_HEAD
    Word pointer;
    Wrapper *wrapper;
    Ref *before, *filled;
    Kind *kind;
    bool is_const;
    bool is_plain; /* Its class does nothing of its own when a wrapper is filled. */
} Slot;

static PyTypeObject slot_type;

#define SELF ((Slot *)self)

static inline bool is_slot(PyObject *object) { return Py_TYPE(object) == &slot_type; }

static PyObject *new_slot(Wrapper *wrapper, Kind *kind, bool is_const, bool is_plain) {
    Slot *slot = PyObject_New(Slot, &slot_type);
    if (!slot) return NULL;
    slot->wrapper = (Wrapper *)Py_NewRef((PyObject *)wrapper), slot->before = (Ref *)Py_NewRef((PyObject *)ref_of(wrapper));
    slot->pointer = slot->before->address, slot->filled = NULL, slot->kind = kind;
    slot->is_const = is_const, slot->is_plain = is_plain;
    return (PyObject *)slot;
}

/* What a view lies in may itself have come through a `T**`. Gives a new reference. */
static PyObject *first_filled(PyObject *parent) {
    if (!parent || is_ref(parent) || !PyObject_HasAttrString(parent, "filled")) return Py_NewRef(parent ? parent : Py_None);
    PyObject *all = PyObject_GetAttrString(parent, "filled");
    if (all) Py_SETREF(all, Py_NewRef(PyList_Size(all) > 0 ? PyList_GET_ITEM(all, 0) : Py_None));
    return all;
}

static PyObject *fill_slot(Slot *slot, bool is_owned, PyObject *parent) {
    if (slot->pointer == slot->before->address) Py_RETURN_NONE;
    PyObject *within = is_owned ? NULL : first_filled(parent);
    PyObject *made = is_owned ? make_owner(NULL, slot->kind, slot->pointer, true)
                   : within ? make_view(slot->kind, slot->pointer, !slot->is_const, within, NULL) : NULL;
    Py_XDECREF(within);
    if (!made) return NULL;
    Wrapper *old = slot->wrapper, *new = made == Py_None ? NULL : (Wrapper *)made;
    if (new) slot->filled = (Ref *)Py_NewRef((PyObject *)ref_of(new));
    bool is_swap = new && slot->is_plain && ref_of(old) == null_ref && !old->state && !new->state &&
                   Py_TYPE(new) == Py_TYPE(old) && Py_REFCNT(made) == 1 && !adoption_hook;
    if (!is_swap) return PyObject_CallMethod((PyObject *)old, "_become", "(N)", made);
    fill(old, (Ref *)Py_NewRef((PyObject *)slot->filled), new->writable, NULL);
    Py_DECREF(made);
    Py_RETURN_NONE;
}

FAST(slot_fill) { return takes(count, 2, 2) ? fill_slot(SELF, args[0] == Py_True, args[1]) : NULL; }

static PyObject *get_filled(PyObject *self, void *_) { return SELF->filled ? Py_BuildValue("[O]", SELF->filled) : PyList_New(0); }

static void slot_dealloc(PyObject *self) {
    Py_DECREF((PyObject *)SELF->wrapper), Py_DECREF((PyObject *)SELF->before), Py_XDECREF((PyObject *)SELF->filled);
    PyObject_Free(self);
}

#undef SELF

static PyTypeObject slot_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Slot",
    .tp_basicsize = sizeof(Slot),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = slot_dealloc,
    .tp_methods = (PyMethodDef[]){METHOD("fill", slot_fill), {NULL}},
    .tp_getset = (PyGetSetDef[]){{"filled", get_filled}, {NULL}},
};
