/* Puts off a free for as long as something that cannot be told of it may read the memory.
 *
 * That is a NumPy array on it, or a pointer inside C++: in a holder of the object that a call changes, in a part that
 * it destroys in place, or in a call further up the stack. Such a pointer then reads old data, and a view that is made
 * from it is dead.
 */

enum { LARGEST_SPARED = 1 << 16, MOST_SPARED_BYTES = 8 << 20, SPARED_PAGE_BITS = 10, SPARED_BUCKET_COUNT = 1 << 14 };

static Block *spared_buckets[SPARED_BUCKET_COUNT]; /* The index's lock guards these, and each root's ring. */
static size_t spared_count;
static int sparing_calls;               /* Spares every other free a look at the thread's own data. */
static _Thread_local Ref *sparing_root; /* It gets what this thread frees. */

static inline Block **spared_bucket(uintptr_t page) { return &spared_buckets[page % SPARED_BUCKET_COUNT]; }

static void drop_claim(Block *block) {
    if (__atomic_sub_fetch(&block->claim_count, 1, __ATOMIC_ACQ_REL)) return;
    block->deleter((void *)block->start, block->second, block->third);
    free(block);
}

static void let_blocks_go(Ref *root, size_t most_bytes) {
    while (PEEK(root->spared_bytes) > most_bytes) {
        lock_index();
        Block *oldest = root->block ? root->block->younger : NULL;
        if (oldest) {
            root->block->younger = oldest->younger;
            if (oldest == root->block) root->block = NULL;
            if ((*oldest->bucket_link = oldest->next_in_bucket))
                oldest->next_in_bucket->bucket_link = oldest->bucket_link;
            root->spared_bytes -= oldest->size + sizeof(Block), spared_count -= 1;
        }
        unlock_index();
        if (oldest) drop_claim(oldest);
    }
}

static void spare(Ref *root, Block *block) {
    Block **head = spared_bucket(block->start >> SPARED_PAGE_BITS);
    lock_index();
    if ((block->next_in_bucket = *head)) (*head)->bucket_link = &block->next_in_bucket;
    block->bucket_link = head, *head = block;
    block->younger = root->block ? root->block->younger : block;
    if (root->block) root->block->younger = block;
    root->block = block;
    root->spared_bytes += block->size + sizeof(Block), spared_count += 1;
    unlock_index();
    let_blocks_go(root, MOST_SPARED_BYTES);
}

/* Among the blocks that start in its page, or in so many before it. */
static bool is_spared(uintptr_t address, uintptr_t pages_back) {
    bool found = false;
    lock_index();
    for (uintptr_t back = 0; !found && back <= pages_back; back++)
        for (Block *at = *spared_bucket((address >> SPARED_PAGE_BITS) - back); at && !found; at = at->next_in_bucket)
            found = address - at->start < at->size;
    unlock_index();
    return found;
}

static inline bool lies_in_spared_block(uintptr_t address) {
    return PEEK(spared_count) && is_spared(address, LARGEST_SPARED >> SPARED_PAGE_BITS);
}

/* Whether the block is taken care of, so that the caller must not free it. */
static inline bool is_put_off(const Block *block) {
    Ref *root = PEEK(sparing_calls) && block->size <= LARGEST_SPARED ? sparing_root : NULL;
    if (root && is_spared(block->start, 0)) return true; /* A write to a destroyed object frees it again. */
    Block *lasting = note_freed(block);
    if (root && claim_block(block, &lasting)) spare(root, lasting);
    if (lasting) drop_claim(lasting);
    return lasting != NULL;
}

static inline void mark_as_observer(Ref *ref) { ref->is_observer = true, ref->root->observer_count += 1; }

/* These two go around a call, with the GIL. */
static Ref *begin_sparing(Ref *root) {
    Ref *outer = sparing_root;
    sparing_root = root, sparing_calls += 1;
    return outer;
}

static void end_sparing(Ref *outer) { sparing_root = outer, sparing_calls -= 1; }
