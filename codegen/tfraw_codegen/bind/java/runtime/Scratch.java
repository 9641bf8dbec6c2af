package tfraw;

import java.lang.foreign.*;

/** One thread's native stack: the error slot, and arguments that last for one call. */
final class Scratch {
    private static final int SIZE = 4096;
    private static final ThreadLocal<Scratch> OF_THREAD = new ThreadLocal<>() {
        @Override protected Scratch initialValue() { return new Scratch(); }
    };

    private final MemorySegment memory = Arena.ofAuto().allocate(SIZE, 16);

    /** Null between calls. A callback has a slot of its own, since the call around it is still running. */
    long errorSlot = memory.address();
    long top = errorSlot + 16;

    /** How many callbacks are running. */
    int depth;

    static Scratch get() { return OF_THREAD.get(); }

    /** Zero if there is no room. To give it back, restore `top`. */
    long take(long size) {
        long start = top, end = start + (size + 15 & -16);
        if (end > memory.address() + SIZE) return 0;
        top = end;
        return start;
    }

    /** The error in the slot, or zero. */
    long takeError() {
        long error = Native.read(errorSlot);
        if (error != 0) Native.write(errorSlot, 0);
        return error;
    }
}
