package tfraw;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.*;
import java.util.*;

/** Turns the shim's errors into exceptions, and back. */
final class Failures {
    private static final int UNKNOWN = 2, REMEMBERED = 1024;
    private static final String MARK = " [Java failure ";

    /** What callbacks threw lately. The number travels in the message, which survives a Status and a change of thread. */
    private static final LinkedHashMap<String, Throwable> THROWN = new LinkedHashMap<>();
    private static long count;

    private Failures() {}

    /** Throws even a checked exception as it is. */
    @SuppressWarnings("unchecked")
    static <T extends Throwable> RuntimeException unchecked(Throwable failure) throws T {
        throw (T) failure;
    }

    /** Whether the call has its result and its effects all the same. */
    static boolean ranToItsEnd(long error) {
        return Native.MEMORY.get(JAVA_INT, error + Shim.ERROR_FIELD_KIND) == Shim.ERROR_CALLBACK;
    }

    /** Frees the error. */
    static Throwable of(long error) {
        try {
            Throwable first = one(error);
            for (long next = error; (next = Native.read(next + Shim.ERROR_FIELD_NEXT)) != 0; ) {
                Throwable further = one(next);
                if (further != first) first.addSuppressed(further);
            }
            return first;
        } finally {
            Native.call(Native.Helpers.ERROR_FREE, error);
        }
    }

    private static Throwable one(long error) {
        long text = Native.read(error + Shim.ERROR_FIELD_MESSAGE), size = Native.read(error + Shim.ERROR_FIELD_SIZE);
        String message = Text.decode(Native.bytes(text, size));
        Throwable original = original(message);
        if (original != null) return original;
        return switch (Native.MEMORY.get(JAVA_INT, error + Shim.ERROR_FIELD_KIND)) {
            case Shim.ERROR_VALUE, Shim.ERROR_TYPE -> new IllegalArgumentException(message);
            case Shim.ERROR_INDEX -> new IndexOutOfBoundsException(message);
            case Shim.ERROR_KEY -> new NoSuchElementException(message);
            case Shim.ERROR_OVERFLOW -> new ArithmeticException(message);
            case Shim.ERROR_MEMORY -> new OutOfMemoryError(message);
            default -> new StatusException(Native.MEMORY.get(JAVA_INT, error + Shim.ERROR_FIELD_CODE), message);
        };
    }

    private static synchronized Throwable original(String message) {
        int start = message.lastIndexOf(MARK), end = message.indexOf(']', start + 1);
        return start < 0 || end < 0 ? null : THROWN.get(message.substring(start + MARK.length(), end));
    }

    private static synchronized String remember(Throwable failure) {
        String number = Long.toString(++count);
        THROWN.put(number, failure);
        if (THROWN.size() > REMEMBERED) THROWN.pollFirstEntry();
        return MARK + number + "]";
    }

    /** Makes a callback fail. */
    static void store(long slot, Throwable failure) {
        int kind = Shim.ERROR_EXCEPTION, code = UNKNOWN;
        if (failure instanceof StatusException status && status.code() != 0) {
            kind = Shim.ERROR_STATUS;
            code = status.code();
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocateFrom(describe(failure) + remember(failure));
            long error = Native.call(Native.Helpers.ERROR_NEW, kind, code, text.address(), text.byteSize() - 1, 0, 0);
            Native.call(Native.Helpers.ERROR_STORE, slot, error, 0, 0, 0, 0);
        }
    }

    private static String describe(Throwable failure) {
        try {
            return failure instanceof StatusException ? failure.getMessage() : failure.toString();
        } catch (Throwable another) {
            return failure.getClass().getName();
        }
    }
}
