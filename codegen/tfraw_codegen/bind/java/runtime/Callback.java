package tfraw;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A lambda that C++ can call, until C++ drops its last copy. Its context is a number in a table. */
final class Callback {
    /** Each number, be it an argument or the result, is a Long of its bits. */
    interface Body {
        Object run(Object[] arguments) throws Throwable;
    }

    private static final int CLOSING_MILLIS = 1000;

    /** A stack that overflows on the way into a callback ends the JVM, so an endless recursion is stopped before. */
    private static final int DEEPEST = 64;
    private static final Map<Long, Callback> LIVE = new ConcurrentHashMap<>();
    private static final Map<Integer, Long> STUBS = new ConcurrentHashMap<>();
    private static final Map<String, Slot[]> PLANS = new ConcurrentHashMap<>();
    private static final AtomicLong CONTEXTS = new AtomicLong();
    private static final long RELEASE = stub("released", 1);

    static {
        // TensorFlow's threads outlive the JVM.
        MemorySegment close = Native.find("tfraw_callbacks_close");
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> Native.call(close, CLOSING_MILLIS)));
        } catch (IllegalStateException alreadyShuttingDown) {
            // Then this callback is for a hook, which needs it.
        }
    }

    /** Holds what C++ may use for as long as it has the callback. */
    final Owner keeper = Owner.keeper();

    /** The result, and then the arguments. */
    private final Slot[] slots;
    private final Body body;
    private Owner loan;
    private int openLoans;

    /** Only a context, for its release. */
    Callback() {
        slots = null;
        body = null;
    }

    Callback(Object lambda, String plan, Body body) {
        Objects.requireNonNull(lambda, "the lambda must not be null");
        slots = PLANS.computeIfAbsent(plan, Slot::all);
        this.body = body;
    }

    long register() {
        long context = CONTEXTS.incrementAndGet();
        LIVE.put(context, this);
        return context;
    }

    static long release() { return RELEASE; }

    /** All callbacks with the same number of arguments share one. */
    long function() { return STUBS.computeIfAbsent(slots.length + 1, width -> stub("called", width)); }

    private static long stub(String name, int width) {
        MethodHandle target = Native.method(Callback.class, name, long.class, long[].class).asCollector(long[].class, width);
        return Native.LINKER.upcallStub(target, Native.integers(width), Arena.global()).address();
    }

    // Loans: what calls use until they have called this. They end together, since nothing says whose call has come.

    synchronized void beginLoan() {
        if (openLoans++ == 0) loan = Owner.keeper();
    }

    synchronized Owner loan() { return loan == null ? keeper : loan; }

    synchronized void endLoan() {
        if (openLoans > 0 && --openLoans == 0) {
            Reaper.closeSoon(loan);
            loan = null;
        }
    }

    // Called by C++, on any thread. An exception that left one of these would end the JVM.

    static long released(long[] raw) {
        Callback callback = LIVE.remove(raw[0]);
        synchronized (callback) {
            while (callback.openLoans > 0) callback.endLoan();
        }
        Reaper.closeSoon(callback.keeper);
        return 0;
    }

    static long called(long[] raw) {
        Scratch scratch = Scratch.get();
        long outerSlot = scratch.errorSlot, top = scratch.top;
        try {
            long slot = scratch.take(Long.BYTES);
            if (++scratch.depth > DEEPEST || slot == 0) throw new StackOverflowError("callbacks are nested too deeply");
            Native.write(scratch.errorSlot = slot, 0);
            return LIVE.get(raw[0]).run(raw);
        } catch (Throwable failure) {
            Failures.store(raw[raw.length - 1], failure);
            return 0;
        } finally {
            scratch.depth--;
            scratch.errorSlot = outerSlot;
            scratch.top = top;
        }
    }

    private long run(long[] raw) throws Throwable {
        Object[] arguments = new Object[slots.length - 1];
        List<Life> lent = new ArrayList<>(0);
        try {
            for (int i = 0; i < arguments.length; i++) arguments[i] = lift(slots[i + 1], raw[i + 1], lent);
            long reply = lower(slots[0], body.run(arguments));
            for (int i = 0; i < arguments.length; i++) {
                if (arguments[i] instanceof PointerPointer<?> out && slots[i + 1].writable) handOver(out);
            }
            return reply;
        } finally {
            for (Life life : lent) life.expire("was lent to a callback that has returned");
            endLoan();
        }
    }

    private static Object lift(Slot slot, long bits, List<Life> lent) {
        if (slot.kind == Slot.Kind.STRING) return Slot.textOf(bits);
        if (slot.isNumber()) return bits;
        if (bits == 0) return slot.kind == Slot.Kind.STATUS ? Outcomes.ok(slot.type()) : null;
        Pointer wrapper = slot.kind == Slot.Kind.SLOTS ? new PointerPointer<>() : slot.type().blank();
        if (slot.kind == Slot.Kind.SLOTS) {
            wrapper.point(bits, Owner.borrowed(null), null);
            wrapper.sized(1);
        } else {
            slot.adopt(wrapper, bits, null, null, null);
        }
        if (!slot.owned && slot.kind != Slot.Kind.MEMORY) lent.add(wrapper.life); // Memory may be an allocator's.
        return wrapper;
    }

    private static void handOver(PointerPointer<?> out) {
        for (Pointer stored : out.targets.values()) {
            if (stored != null && stored.owns) stored.life.owner.moveInto(null, "was handed to C++ by a callback");
        }
    }

    private long lower(Slot slot, Object reply) {
        if (slot.kind == Slot.Kind.VOID) return 0;
        if (slot.isNumber()) return (Long) reply;
        if (reply == null) return 0;
        if (reply instanceof String text) {
            try (BytePointer bytes = new BytePointer(text)) {
                return Native.call(Native.Helpers.STRING_NEW, bytes.address, bytes.limit, 0, 0, 0, 0);
            }
        }
        Pointer pointer = (Pointer) reply;
        if (pointer.life == Owner.NULL) return 0;
        if (slot.moved && pointer.type == slot.type() && slot.type().copy(pointer) instanceof Pointer copy) pointer = copy;
        try (Pin pin = pointer.pin(false, "the callback's result")) {
            Owner owner = pin.life().owner;
            long at = slot.kind == Slot.Kind.MEMORY ? pointer.addressOf(0) : pointer.addressAs(slot.type());
            if (!slot.moved) {
                if (owner.isCounted) Owner.PROCESS.hold(null, pointer.life); // Nothing says how long C++ uses it.
            } else if (pointer.owns) {
                owner.moveInto(null, "was handed to C++ by a callback");
            } else {
                throw new IllegalArgumentException("C++ takes over the callback's result, which must be an owner");
            }
            return at;
        }
    }
}
