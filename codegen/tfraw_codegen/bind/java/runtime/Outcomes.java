package tfraw;

import java.lang.foreign.MemorySegment;

/** A Status as the outcome of a call. */
final class Outcomes {
    private static MemorySegment consume;
    private static volatile Pointer ok;

    private Outcomes() {}

    /** A const wrapper of the one OK Status, which costs no C++ object. */
    static Pointer ok(Type status) {
        if (ok == null) makeOk(status);
        Pointer wrapper = status.blank();
        wrapper.point(ok.address, Owner.borrowed(ok.life.place), null);
        wrapper.isReadOnly = true;
        return wrapper;
    }

    private static synchronized void makeOk(Type status) {
        if (ok == null) ok = status.create();
    }

    /** Releases a failed Status, and throws it. */
    static void raise(long status) {
        if (consume == null) consume = Native.find("tfraw_ConsumeStatus");
        Scratch scratch = Scratch.get();
        Native.call(consume, status, scratch.errorSlot, 0, 0, 0, 0);
        long error = scratch.takeError();
        if (error != 0) throw Failures.unchecked(Failures.of(error));
    }
}
