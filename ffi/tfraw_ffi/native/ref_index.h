/* Finds Refs by address, and notices those whose memory C++ frees.
 *
 * Any thread may free memory, with or without the GIL, so a spin lock guards the index. Nothing under it runs Python
 * code or frees anything.
 */

/* Neighbouring addresses get neighbouring buckets, so that a block's Refs lie in one run of them. */
enum { GRANULE_BITS = 6, BUCKET_COUNT = 1 << 19, BUCKETS_PER_PAGE = 64, PAGE_COUNT = 1 << 22 };

typedef struct { Ref *owners, *views; } Bucket;

static Bucket buckets[BUCKET_COUNT];
static uint32_t page_counts[PAGE_COUNT]; /* Most frees need look no further. It wraps around only after 16 GiB. */
static Ref *freed_refs;                  /* Noticed, and not yet marked as dead. */
static bool is_index_locked, is_locked_for_fork;
static _Thread_local bool is_forking_here;

#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

static inline size_t bucket_number(uintptr_t address) { return (address >> GRANULE_BITS) % BUCKET_COUNT; }
static inline Bucket *bucket_of(uintptr_t address) { return &buckets[bucket_number(address)]; }

static inline uint32_t *count_in_page(uintptr_t granule) { return &page_counts[granule / BUCKETS_PER_PAGE % PAGE_COUNT]; }

static inline void lock_index(void) {
    while (__atomic_test_and_set(&is_index_locked, __ATOMIC_ACQUIRE) && !is_forking_here) sched_yield();
}

static inline void unlock_index(void) {
    if (!is_locked_for_fork) __atomic_clear(&is_index_locked, __ATOMIC_RELEASE);
}

/* A child gets the index whole. Other libraries' handlers may free memory meanwhile, so this thread still has access. */
static void lock_index_for_fork(void) { lock_index(), is_locked_for_fork = is_forking_here = true; }
static void unlock_index_after_fork(void) { is_locked_for_fork = is_forking_here = false, unlock_index(); }

static inline void unlink_from_bucket(Ref *ref) {
    if (!ref->bucket_link) return;
    if ((*ref->bucket_link = ref->next_in_bucket)) ref->next_in_bucket->bucket_link = ref->bucket_link;
    ref->bucket_link = NULL;
    if (!ref->is_freed) *count_in_page(ref->address >> GRANULE_BITS) -= 1;
}

static inline void link_into(Ref **head, Ref *ref) {
    if ((ref->next_in_bucket = *head)) (*head)->bucket_link = &ref->next_in_bucket;
    ref->bucket_link = head;
    *head = ref;
}

static inline void enter_index(Ref *ref, bool as_owner) {
    Bucket *bucket = bucket_of(ref->address);
    ref->was_indexed = true;
    lock_index();
    if (!ref->is_freed) {
        unlink_from_bucket(ref);
        link_into(as_owner ? &bucket->owners : &bucket->views, ref);
        *count_in_page(ref->address >> GRANULE_BITS) += 1;
    }
    unlock_index();
}

static inline void leave_index(Ref *ref) {
    if (!ref->was_indexed) return;
    lock_index();
    unlink_from_bucket(ref);
    unlock_index();
}

static inline bool same_object(const Ref *a, const Ref *b) {
    return a->address == b->address && a->kind->family == b->kind->family;
}

static inline Ref *owner_at(uintptr_t address, const Kind *kind) {
    Bucket *bucket = bucket_of(address);
    if (!PEEK(bucket->owners)) return NULL;
    lock_index();
    Ref *ref = bucket->owners;
    while (ref && (ref->address != address || ref->kind->family != kind->family || ref->death))
        ref = ref->next_in_bucket;
    unlock_index();
    return ref;
}

/* Views that are reached alike share a Ref, so that asking again and again piles nothing up. */
static inline Ref *view_at(uintptr_t address, const Kind *kind, const Ref *parent, const PyObject *tag) {
    Bucket *bucket = bucket_of(address);
    if (!parent || !PEEK(bucket->views)) return NULL;
    lock_index();
    Ref *ref = bucket->views;
    for (int tries = 8; ref; ref = --tries ? ref->next_in_bucket : NULL)
        if (ref->address == address && ref->kind == kind && ref->parent == parent && ref->tag == tag && !ref->death)
            break;
    unlock_index();
    return ref;
}

/* Visits every Ref of the object that `ref` stands for, however each was reached. Do not leave the loop early. */
#define FOR_EACH_ALIAS(alias, ref)                                                                          \
    for (int pass = (lock_index(), 0); pass < 2 || (unlock_index(), false); pass++)                         \
        for (Ref *alias = pass ? bucket_of((ref)->address)->views : bucket_of((ref)->address)->owners; alias; \
             alias = alias->next_in_bucket)                                                                 \
            if (same_object(alias, ref))

typedef void (*Deleter)(void *, uintptr_t, uintptr_t); /* Those with fewer parameters ignore the rest. */

/* Memory that C++ frees. A NumPy array cannot be told of that, so each pin in it has a claim, and it is given back only
 * when the last of them goes. */
typedef struct Block {
    uintptr_t start;
    size_t size;
    Deleter deleter;
    uintptr_t second, third;
    size_t claim_count;
} Block;

/* `*lasting` becomes a copy of `block` on the heap, which starts with a claim of the thread that frees it. */
static Block *claim_block(const Block *block, Block **lasting) {
    if (!*lasting && (*lasting = malloc(sizeof(Block)))) **lasting = *block, (*lasting)->claim_count = 1;
    if (*lasting) __atomic_add_fetch(&(*lasting)->claim_count, 1, __ATOMIC_RELAXED);
    return *lasting;
}

static void drop_claim(Block *block) {
    if (__atomic_sub_fetch(&block->claim_count, 1, __ATOMIC_ACQ_REL)) return;
    block->deleter((void *)block->start, block->second, block->third);
    free(block);
}

static void note_freed_among(Ref *first, const Block *block, Block **lasting) {
    for (Ref *ref = first, *next; ref; ref = next) {
        next = ref->next_in_bucket;
        if (ref->address - block->start >= block->size) continue;
        if (ref->is_pin && block->deleter) ref->block = claim_block(block, lasting);
        unlink_from_bucket(ref);
        ref->is_freed = true;
        link_into(&freed_refs, ref);
    }
}

/* Gives the block's lasting copy, if a pin has claimed it. */
static inline Block *note_freed(const Block *block) {
    Block *lasting = NULL;
    size_t size = block->size, first = block->start >> GRANULE_BITS;
    size_t end = ((block->start + size - 1) >> GRANULE_BITS) + 1;
    for (size_t granule = first; size && granule < end; granule++) {
        Bucket *bucket = &buckets[granule % BUCKET_COUNT];
        if (!PEEK(*count_in_page(granule))) {
            granule |= BUCKETS_PER_PAGE - 1;
        } else if (PEEK(bucket->owners) || PEEK(bucket->views)) {
            lock_index();
            note_freed_among(bucket->owners, block, &lasting);
            note_freed_among(bucket->views, block, &lasting);
            unlock_index();
        }
    }
    return lasting;
}

static Ref *take_freed_ref(void) {
    lock_index();
    Ref *ref = freed_refs;
    if (ref) unlink_from_bucket(ref);
    unlock_index();
    return ref;
}
