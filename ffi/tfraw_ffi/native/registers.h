/* Calls a C function of any signature made of integers, pointers and up to eight floats.
 *
 * Both ABIs below give integers and floats separate registers, put further integers on the stack in order at eight
 * bytes each, and let a function ignore what it was not declared to take. libffi would cost as much as all the rest.
 */

#if defined(__linux__) && (defined(__x86_64__) || (defined(__aarch64__) && !defined(__AARCH64EB__)))
enum { KNOWS_THE_ABI = 1 };
#else
enum { KNOWS_THE_ABI = 0 };
#endif

enum { MOST_WORDS = 32, MOST_REALS = 8, FEW_WORDS = 6 };
enum { MOST_PARAMETERS = 128 }; /* Of any C function, also one that cffi calls. */

typedef uint64_t Word;
typedef union { double wide; float narrow; Word word; } Value;

typedef struct {
    Word words[MOST_PARAMETERS];
    Value reals[MOST_PARAMETERS];
    int word_count, real_count;
} Frame;

#define SIX_TYPES Word, Word, Word, Word, Word, Word
#define EIGHT(of, at) of(at), of(at + 1), of(at + 2), of(at + 3), of(at + 4), of(at + 5), of(at + 6), of(at + 7)
#define WORD(at) frame->words[at]
#define REAL(at) frame->reals[at].wide
#define WORD_TYPE(at) Word
#define REAL_TYPE(at) double
#define ALL(word, real) EIGHT(word, 0), EIGHT(word, 8), EIGHT(word, 16), EIGHT(word, 24), EIGHT(real, 0)

static __attribute__((noinline)) Value call_with_all(void *function, const Frame *frame, bool gives_real) {
    if (gives_real) return (Value){.wide = ((double (*)(ALL(WORD_TYPE, REAL_TYPE)))function)(ALL(WORD, REAL))};
    return (Value){.word = ((Word (*)(ALL(WORD_TYPE, REAL_TYPE)))function)(ALL(WORD, REAL))};
}

INLINED Value call_function(void *function, const Frame *frame, bool gives_real) {
    if (gives_real || frame->word_count > FEW_WORDS || frame->real_count)
        return call_with_all(function, frame, gives_real);
    return (Value){.word = ((Word (*)(SIX_TYPES))function)(WORD(0), WORD(1), WORD(2), WORD(3), WORD(4), WORD(5))};
}
