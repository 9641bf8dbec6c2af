package tfraw;

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.util.*;

/** One C function, linked, with its plan. Generated methods call these. */
final class Routine {
    /** In place of an argument: a default-constructed object. */
    static final Object EMPTY = new Object();

    final String name, freed;
    final Slot result;
    final Slot[] inputs;
    final Effect[] effects;

    /** The C function's arguments, with the error slot. */
    private final int width;

    private final MemorySegment function;
    private final MethodHandle spreading;
    private final Type selfType;
    private final boolean changesSelf;

    /** name;symbol;result;inputs;effects */
    Routine(String plan) {
        String[] sections = plan.split(";", -1);
        name = sections[0];
        freed = "may have been freed by ".concat(name);
        function = Native.find(sections[1]);
        result = new Slot(sections[2]);
        inputs = Slot.all(sections[3]);
        String[] words = sections[4].isEmpty() ? new String[0] : sections[4].split(" ");
        effects = new Effect[words.length];
        for (int i = 0; i < words.length; i++) effects[i] = new Effect(words[i]);
        boolean hasSelf = inputs.length > 0 && inputs[0].kind == Slot.Kind.OBJECT;
        selfType = hasSelf ? inputs[0].type() : null;
        changesSelf = hasSelf && inputs[0].writable;

        List<MemoryLayout> layouts = new ArrayList<>();
        for (Slot input : inputs) layouts.addAll(Collections.nCopies(input.width(), layoutOf(input)));
        layouts.add(JAVA_LONG);
        width = layouts.size();
        boolean isPlain = width <= Native.REGISTERS && Collections.frequency(layouts, JAVA_LONG) == width && layoutOf(result) == JAVA_LONG;
        spreading = isPlain ? null : Native.spreading(function, layoutOf(result), layouts.toArray(new MemoryLayout[0]));
    }

    private static MemoryLayout layoutOf(Slot slot) { return slot.kind == Slot.Kind.FLOATING ? JAVA_DOUBLE : JAVA_LONG; }

    long[] newArguments() { return new long[spreading == null ? Native.REGISTERS : width]; }

    long invoke(long[] a) {
        if (spreading == null) return Native.call(function, a[0], a[1], a[2], a[3], a[4], a[5]);
        try {
            return (long) spreading.invokeExact(a);
        } catch (Throwable failure) {
            throw Failures.unchecked(failure);
        }
    }

    // The short way, for a method of integers that has no effects. It allocates nothing.

    long quick(Pointer self) { return quick(self, 0, 0, 0); }

    long quick(Pointer self, long a) { return quick(self, 1, a, 0); }

    long quick(Pointer self, long a, long b) { return quick(self, 2, a, b); }

    private long quick(Pointer self, int count, long a, long b) {
        Life life = self.life;
        Caller caller = life.owner.caller();
        if (caller != null) {
            caller.enter();
            try {
                if (self.isUsable(life, changesSelf)) return invoke(caller.scratch, self, count, a, b);
            } finally {
                caller.leave();
                Reference.reachabilityFence(self);
            }
        }
        return pinAndInvoke(self, count, a, b);
    }

    private long pinAndInvoke(Pointer self, int count, long a, long b) {
        try (var _ = self.pin(changesSelf, "this object")) {
            return invoke(Scratch.get(), self, count, a, b);
        }
    }

    private long invoke(Scratch scratch, Pointer self, int count, long a, long b) {
        long slot = scratch.errorSlot;
        long bits = Native.call(function, self.addressAs(selfType), count > 0 ? a : slot, count > 1 ? b : slot, slot, 0, 0);
        if (Native.read(slot) != 0) throw Failures.unchecked(Failures.of(scratch.takeError()));
        return bits;
    }

    // The general way. The arguments are the plan's inputs, in order, with each number as a Long of its bits.

    /** The bits of a number, or nothing. */
    long number(Object... arguments) { return new Call(this, arguments).run(null, false).bits; }

    Object object(Object... arguments) { return new Call(this, arguments).run(null, false).result; }

    String text(Object... arguments) { return (String) new Call(this, arguments).run(null, true).result; }

    void construct(Pointer self, Object... arguments) { new Call(this, arguments).run(self, false); }

    void constructArray(Pointer self, long size) {
        if (size < 0) throw new IllegalArgumentException("a size must not be negative");
        construct(self, size);
        self.sized(size);
        self.position(0);
    }

    static long length(Object array) {
        return array == null ? 0 : array instanceof MemorySegment segment ? segment.byteSize() : java.lang.reflect.Array.getLength(array);
    }

    /** The one length of several arrays. */
    static long length(Object first, Object... others) {
        for (Object other : others) {
            if (length(other) != length(first)) throw new IllegalArgumentException("the arrays must have the same length");
        }
        return length(first);
    }
}
