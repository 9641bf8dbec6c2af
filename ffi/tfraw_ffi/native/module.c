/* `tfraw_ffi._native`. Its parts are compiled as one unit, so that a call's whole path can be inlined. */

#define PY_SSIZE_T_CLEAN
#include "ref.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "tfraw/runtime.h"
#include "tfraw_shim/call_slots.h"

static PyTypeObject kind_type, ref_type, *wrapper_type;

/* Lifetimes. Each part builds on those before it. */
#include "ref_index.h"
#include "frees.h"
#include "threads.h"
#include "ref_graph.h"
#include "entries.h"
#include "releasing.h"
#include "elements.h"
#include "ref_type.h"
#include "wrapper.h"
#include "clock.h"
#include "claims.h"

/* Calls. */
#include "registers.h"
#include "plain_values.h"
#include "numpy_values.h"
#include "numbers.h"
#include "bulk.h"
#include "slots.h"
#include "inputs.h"
#include "outputs.h"
#include "steps.h"
#include "interruptions.h"
#include "through_cffi.h"
#include "call.h"

/* Choices. */
#include "keys.h"
#include "combinators.h"
#include "method.h"
#include "iteration.h"

#include "interface.h"

static void before_fork(void) {
    if (Py_IsInitialized() && PyGILState_Check()) wait_for_other_calls();
    lock_index_for_fork();
}

static void exit_with_failure(int status, void *_) {
    if (!status) fflush(NULL), _exit(EXIT_FAILURE);
}

FAST(fail_at_exit) { return on_exit(exit_with_failure, NULL) ? PyErr_NoMemory() : Py_NewRef(Py_None); }

static void after_fork_in_child(void) {
    unlock_index_after_fork();
    drop_claims_of_other_threads();
    fork_count += 1;
}

static bool make_shared_objects(void) {
    if (!(wrapper_type = make_wrapper_type())) return false;
    plain_kind = (Kind *)PyObject_CallFunction((PyObject *)&kind_type, "OsOiii", wrapper_type, "", Py_None, 0, 0, 0);
    return plain_kind && (null_ref = new_ref(0, plain_kind, NULL, NULL)) &&
           (null_ref->death = PyUnicode_FromString("is null")) && (null_ref->is_cut = true) &&
           (was_removed = PyUnicode_FromString("was removed from its vector")) &&
           (may_be_destroyed = PyUnicode_FromString("may have been destroyed by a call that changed its owner: ask for it again")) &&
           (elements_tag = PyUnicode_InternFromString("in a container")) &&
           (was_freed = PyUnicode_FromString("was freed by C++")) && (kept_forever = PyDict_New()) &&
           (was_collected = PyUnicode_FromString("was released by the cycle collector")) &&
           (was_interrupted = PyUnicode_FromString("was given to a call that was interrupted")) &&
           (lost_target = PyUnicode_FromString("points to an object that is no longer valid")) &&
           (upcasts_name = PyUnicode_InternFromString("_tf_upcasts")) &&
           (fspath_name = PyUnicode_InternFromString("__fspath__")) && (unbox_name = PyUnicode_InternFromString("_unbox")) &&
           (acquire_name = PyUnicode_InternFromString("acquire")) && (release_name = PyUnicode_InternFromString("release")) &&
           (choose_name = PyUnicode_InternFromString("choose"));
}

#define ADD_TYPE(type) (PyModule_AddType(module, type) == 0)
#define ADD_NUMBER(name) (PyModule_AddIntMacro(module, name) == 0)

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef functions[] = {
        METHOD("own", own), METHOD("borrow", borrow), METHOD("set_adoption_hook", set_adoption_hook),
        METHOD("totals", totals), METHOD("call_counted", call_counted), METHOD("call_clock", call_clock),
        METHOD("is_inside_call", is_inside_call),
        METHOD("is_any_call_running", is_any_call_running), METHOD("new_call", new_call),
        METHOD("watch_frees", watch_frees), METHOD("summarize_with", summarize_with), METHOD("traits_of", traits_of),
        METHOD("has_other_views", has_other_views), METHOD("clear_on_main_thread", clear_on_main_thread),
        METHOD("drop_entry", drop_entry), METHOD("pack_elements", pack_elements), METHOD("new_context", new_context),
        METHOD("entry_at", entry_at), METHOD("note_collection", note_collection), METHOD("take_step", take_step),
        METHOD("count_copies_with", count_copies_with), METHOD("begin_callback", begin_callback),
        METHOD("construct", construct), METHOD("spread", spread), METHOD("then", then),
        METHOD("or_else", or_else), METHOD("leaking_on_error", leaking_on_error),
        METHOD("fail_at_exit", fail_at_exit), METHOD("interruption_check", interruption_check), {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tfraw_ffi._native", NULL, -1, functions};
    PyObject *module = PyModule_Create(&definition);
    bool is_made = module && ADD_TYPE(&kind_type) && ADD_TYPE(&ref_type) && ADD_TYPE(&method_type) && ADD_TYPE(&entry_type) &&
                   PyType_Ready(&call_type) == 0 && PyType_Ready(&slot_type) == 0 && ADD_TYPE(&placing_type) &&
                   PyType_Ready(&iterator_type) == 0 && ADD_TYPE(&iterating_type) &&
                   make_shared_objects() && ADD_TYPE(wrapper_type) && add_interface(module) &&
                   PyModule_AddObjectRef(module, "NULL_REF", (PyObject *)null_ref) == 0 && ADD_NUMBER(MAY_BLOCK) &&
                   ADD_NUMBER(VALUE_LIKE) && ADD_NUMBER(INDEPENDENT) && ADD_NUMBER(ROOT_OWNED) &&
                   ADD_NUMBER(EXCLUSIVE) && ADD_NUMBER(SHARES) &&
                   ADD_NUMBER(HOLDS_ONCE) && ADD_NUMBER(HOLDS_FOR_OUTLINES) &&
                   ADD_NUMBER(HOLDS_FOR_COUNT) && ADD_NUMBER(HOLDS_FOR_TYPES) && ADD_NUMBER(HOLDS_FOR_TRAITS);
    if (!is_made) Py_CLEAR(module);
    else pthread_atfork(before_fork, unlock_index_after_fork, after_fork_in_child);
    return module;
}
