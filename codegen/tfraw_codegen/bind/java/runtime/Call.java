package tfraw;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.*;
import java.lang.ref.Reference;
import java.util.*;

/** One run of a routine: it checks and lowers the arguments, calls, records the effects, and lifts the result. */
final class Call {
    final Routine routine;
    long bits;
    Object result;

    private final Object[] arguments;
    private final Scratch scratch = Scratch.get();
    private final long[] lowered;
    private int next;

    /** Of each input that is an object: its life, which is pinned. A wrapper loses that if another thread closes it. */
    private final Life[] lives;

    /** What few calls need. */
    private List<Pointer> temporaries;
    private List<Pin> morePins;
    private List<Runnable> afterwards;
    private List<Callback> loans;
    private Map<Integer, List<Pointer>> filled;

    Call(Routine routine, Object[] arguments) {
        this.routine = routine;
        this.arguments = arguments;
        lowered = routine.newArguments();
        lives = new Life[arguments.length];
    }

    /** `constructed` is the wrapper that is to own the result, if there is one already. */
    Call run(Pointer constructed, boolean asText) {
        long top = scratch.top;
        try {
            for (int i = 0; i < arguments.length; i++) lower(i, routine.inputs[i]);
            lowered[next] = scratch.errorSlot;
            for (Effect effect : routine.effects) if (effect.kind == Effect.Kind.LEND) lend(effect);
            bits = routine.invoke(lowered);
            long error = scratch.takeError();
            boolean ran = error == 0 || Failures.ranToItsEnd(error);
            Throwable failure = error == 0 ? null : Failures.of(error);
            try {
                finish(ran, constructed, asText);
            } catch (RuntimeException another) {
                if (failure == null) throw another;
                if (another != failure) failure.addSuppressed(another);
            }
            if (failure != null) throw Failures.unchecked(failure);
            return this;
        } finally {
            scratch.top = top;
            if (temporaries != null) for (Pointer temporary : temporaries) temporary.close();
            for (Life life : lives) if (life != null) life.owner.letGo();
            if (morePins != null) for (Pin pin : morePins) pin.close();
            Reference.reachabilityFence(arguments);
        }
    }

    private void finish(boolean ran, Pointer constructed, boolean asText) {
        for (Effect effect : routine.effects) if (effect.endsViews() && (ran || effect.onFailure)) effect.apply(this);
        if (ran) {
            lift(routine.result, constructed, asText);
            if (afterwards != null) for (Runnable step : afterwards) step.run();
        } else if (loans != null) {
            for (Callback callback : loans) callback.endLoan();
        }
        for (Effect effect : routine.effects) if (!effect.endsViews() && (ran || effect.onFailure)) effect.apply(this);
        if (ran && routine.result.isOutcome && bits != 0) Outcomes.raise(bits);
    }

    // Arguments.

    private void lower(int i, Slot slot) {
        Object value = arguments[i];
        switch (slot.kind) {
            case OBJECT -> lowered[next++] = object(i, slot, value);
            case TEXT, C_TEXT -> text(i, slot, value);
            case MEMORY -> lowered[next++] = memory(i, slot, value);
            case SLOTS -> lowered[next++] = slots(i, slot, value);
            case CALLBACK -> {
                Callback callback = (Callback) value;
                lowered[next++] = callback.function();
                context(callback);
                later(() -> ((Pointer) result).life.owner.callback = callback);
            }
            case KEEPER -> {
                Callback callback = new Callback();
                if (value != null) callback.keeper.hold(null, pin(i, (Pointer) value, false, slot));
                context(callback);
            }
            default -> lowered[next++] = (Long) value;
        }
    }

    private void context(Callback callback) {
        lowered[next++] = callback.register();
        lowered[next++] = Callback.release();
    }

    private Life pin(int i, Pointer pointer, boolean writes, Slot slot) {
        Life life = pointer.pin(writes, slot.name).life();
        if (lives[i] != null) alsoPinned(new Pin(lives[i]));
        arguments[i] = pointer;
        lives[i] = life;
        if (slot.kept) life.owner.requireKeepable(slot.name);
        return life;
    }

    private void alsoPinned(Pin pin) { (morePins == null ? morePins = new ArrayList<>() : morePins).add(pin); }

    private void later(Runnable step) { (afterwards == null ? afterwards = new ArrayList<>() : afterwards).add(step); }

    private <P extends Pointer> P temporary(P pointer) {
        (temporaries == null ? temporaries = new ArrayList<>() : temporaries).add(pointer);
        return pointer;
    }

    private boolean isNull(int i, Slot slot, Object value) {
        if (value != null && !(value instanceof Pointer pointer && pointer.life == Owner.NULL)) return false;
        if (!slot.nullable) throw new NullPointerException(slot.name + " of " + routine.name + " must not be null");
        arguments[i] = null;
        return true;
    }

    private long object(int i, Slot slot, Object value) {
        if (isNull(i, slot, value)) return 0;
        Type type = slot.type();
        boolean isConverted = !type.cls.isInstance(value);
        Pointer pointer = isConverted ? converted(type, value) : (Pointer) value;
        Life life = pin(i, pointer, slot.writable, slot);
        if (slot.moved && !(pointer.owns && life == life.owner && pointer.extent < 0)) {
            throw new IllegalArgumentException(routine.name + " takes over " + slot.name + ", which must be an owner of one object");
        }
        if (slot.spanned && !isConverted || slot.apartFrom >= 0 && overlaps(slot, pointer)) {
            Pointer copy = type.copy(pointer);
            if (copy != null) pin(i, pointer = temporary(copy), false, slot);
        }
        long count = countOf(slot, 1);
        if (count > 1 && count > Math.max(1, pointer.capacity) - pointer.position) {
            throw new IndexOutOfBoundsException(slot.name + " has fewer than " + count + " elements");
        }
        return count == 0 && pointer.current == 0 ? pointer.address : pointer.addressAs(type);
    }

    private boolean overlaps(Slot slot, Pointer pointer) {
        return arguments[slot.apartFrom] instanceof Pointer changed && changed.life.owner == pointer.life.owner
                && !(slot.mayBeSame && changed.life == pointer.life);
    }

    private Pointer converted(Type type, Object value) {
        if (value instanceof Temporary made) return temporary(made.pointer());
        if (value == Routine.EMPTY) return temporary(type.create());
        if (value instanceof Pointer pointer && !(pointer instanceof Container)) return pointer.getPointer(type.cls.asSubclass(Pointer.class));
        Pointer container = temporary(type.create());
        ((Container) container).fillFrom(value);
        return container;
    }

    /** An argument that the generated method made for this call alone. */
    record Temporary(Pointer pointer) {}

    /** How many elements the call uses. */
    private long countOf(Slot slot, long otherwise) {
        long count = slot.count >= 0 ? (Long) arguments[slot.count] : otherwise;
        if (count < 0 && routine.inputs[slot.count].isUnsigned) {
            throw new IndexOutOfBoundsException(slot.name + " has fewer than " + Long.toUnsignedString(count) + " elements");
        }
        return Math.max(count, slot.extent);
    }

    private void text(int i, Slot slot, Object value) {
        long at = 0, size = 0;
        if (isNull(i, slot, value)) {
            // Both stay zero.
        } else if (value instanceof BytePointer bytes && slot.kind == Slot.Kind.TEXT) {
            pin(i, bytes, false, slot);
            at = bytes.addressOf(size = bytes.textSize());
        } else {
            byte[] bytes = value instanceof String text ? Text.encode(text) : ((BytePointer) value).getStringBytes();
            if (slot.kind == Slot.Kind.C_TEXT) {
                for (byte each : bytes) if (each == 0) throw new IllegalArgumentException(slot.name + " must not contain a NUL");
            }
            at = space(i, slot, (size = bytes.length) + 1);
            MemorySegment.copy(bytes, 0, Native.MEMORY, JAVA_BYTE, at, bytes.length);
            Native.MEMORY.set(JAVA_BYTE, at + size, (byte) 0);
        }
        lowered[next++] = at;
        if (slot.kind == Slot.Kind.TEXT) lowered[next++] = size;
    }

    /** Memory for this call, or for as long as something holds it. */
    private long space(int i, Slot slot, long size) {
        long at = slot.kept ? 0 : scratch.take(size);
        if (at != 0) return at;
        BytePointer block = temporary(new BytePointer(size));
        if (slot.kept) pin(i, block, false, slot);
        return block.address;
    }

    private long memory(int i, Slot slot, Object value) {
        long size = slot.type().size(), bytes = Math.multiplyExact(Math.max(0, countOf(slot, size > 1 ? 1 : 0)), size);
        if (isNull(i, slot, value)) return 0;
        if (value instanceof MemorySegment segment && segment.isNative()) {
            if (segment.address() == 0 && isNull(i, slot, null)) return 0;
            value = temporary(new Pointer(segment));
        }
        if (value instanceof Pointer pointer) {
            pin(i, pointer, slot.writable, slot);
            return pointer.addressOf(bytes);
        }
        MemorySegment heap = switch (value) {
            case byte[] array -> MemorySegment.ofArray(array);
            case short[] array -> MemorySegment.ofArray(array);
            case int[] array -> MemorySegment.ofArray(array);
            case long[] array -> MemorySegment.ofArray(array);
            case float[] array -> MemorySegment.ofArray(array);
            case double[] array -> MemorySegment.ofArray(array);
            default -> (MemorySegment) value;
        };
        if (heap.byteSize() < Math.max(bytes, slot.count < 0 ? size : 0)) {
            throw new IndexOutOfBoundsException(slot.name + " is too short for " + routine.name);
        }
        MemorySegment copy = Native.MEMORY.asSlice(space(i, slot, heap.byteSize()), heap.byteSize()).copyFrom(heap);
        if (slot.writable) later(() -> heap.copyFrom(copy));
        return copy.address();
    }

    private long slots(int i, Slot slot, Object value) {
        if (value == null && isNull(i, slot, null)) return 0;
        if (value instanceof Object[] array) {
            PointerPointer<?> made = temporary(new PointerPointer<>(array.length));
            for (int k = 0; k < array.length; k++) {
                Objects.requireNonNull(array[k], slot.name + " must not contain null");
                made.put(k, array[k] instanceof String text ? temporary(new BytePointer(text)) : (Pointer) array[k]);
            }
            value = made;
        }
        if (!(value instanceof PointerPointer<?> array)) return oneSlot(i, slot, (Pointer) value);
        if (isNull(i, slot, value)) return 0;
        pin(i, array, false, slot);
        long count = Math.max(0, countOf(slot, 1)), at = array.addressOf(0, count);
        for (long k = 0; k < count; k++) {
            long place = at + k * Long.BYTES;
            Pointer target = array.targets.get(place);
            if (slot.owned) Native.write(place, 0);
            else if (target != null) Native.write(place, addressOfTarget(slot, target));
            long before = Native.read(place);
            if (slot.type() == null) continue;
            later(() -> {
                if (Native.read(place) != before) array.targets.put(place, fill(i, slot, slot.type().blank(), Native.read(place)));
                else if (target != null && !slot.owned) Native.write(place, target.current);
            });
        }
        return at;
    }

    private long addressOfTarget(Slot slot, Pointer target) {
        alsoPinned(target.pin(false, "an element of ".concat(slot.name)));
        if (slot.type() == null || target.type.family == null) return target.addressOf(0);
        return ((Pointer) slot.type().cls.cast(target)).addressAs(slot.type());
    }

    /** A wrapper in place of a T**, which comes to point to what the call stores. */
    private long oneSlot(int i, Slot slot, Pointer wrapper) {
        long before = slot.owned || wrapper.isNull() ? 0 : addressOfTarget(slot, wrapper);
        long at = space(i, slot, Long.BYTES);
        Native.write(at, before);
        later(() -> {
            if (Native.read(at) != before) fill(i, slot, wrapper, Native.read(at));
        });
        return at;
    }

    private Pointer fill(int i, Slot slot, Pointer wrapper, long at) {
        if (at == 0) {
            wrapper.setNull();
            return null;
        }
        adopt(i, slot, wrapper, at);
        if (filled == null) filled = new HashMap<>();
        filled.computeIfAbsent(i, unused -> new ArrayList<>()).add(wrapper);
        return wrapper;
    }

    private void lend(Effect effect) {
        Life until = lives[effect.other];
        Callback callback = until == null ? null : until.owner.callback;
        if (callback != null && (loans == null || !loans.contains(callback))) {
            (loans == null ? loans = new ArrayList<>() : loans).add(callback);
            callback.beginLoan();
        }
        // Java cannot tell when C++ calls a function of its own.
        Life lent = lives[effect.subject];
        if (lent != null && until != null) (callback == null ? Owner.PROCESS : callback.loan()).hold(null, lent);
    }

    // Results.

    private void lift(Slot slot, Pointer constructed, boolean asText) {
        switch (slot.kind) {
            case STRING -> result = asText ? Slot.textOf(bits) : Slot.bytesOf(bits);
            case STATUS -> result = bits == 0 || slot.isOutcome ? Outcomes.ok(slot.type()) : adopt(Effect.RESULT, slot, slot.type().blank(), bits);
            case OBJECT, MEMORY -> {
                if (bits == 0 && constructed != null) throw new NullPointerException(routine.name + " made no object");
                if (bits != 0) result = adopt(Effect.RESULT, slot, constructed == null ? slot.type().blank() : constructed, bits);
            }
            default -> {}
        }
    }

    private Pointer adopt(int subject, Slot slot, Pointer wrapper, long at) {
        Pointer parent = null;
        Life life = null;
        Object part = null;
        for (Effect effect : routine.effects) {
            if (effect.kind != Effect.Kind.VIEW || effect.subject != subject) continue;
            for (Pointer object : objects(effect.other)) life = lifeOf(effect.other, parent = object);
            part = effect.element == Effect.NONE ? effect.key : elementKey(effect.element);
            if (temporaries != null) keepOpen(parent);
        }
        boolean isConst = slot.constWithSelf && parent != null && parent.isReadOnly;
        slot.adopt(wrapper, at, parent, life, part);
        wrapper.isReadOnly |= isConst;
        return wrapper;
    }

    private void keepOpen(Pointer parent) { temporaries.removeIf(temporary -> temporary == parent); }

    // What effects ask for.

    /** The objects at a position: none for null, and for a T** those that the call stored. */
    List<Pointer> objects(int position) {
        if (position == Effect.NONE) return List.of();
        if (position == Effect.RESULT) return result instanceof Pointer made && !routine.result.isOutcome ? List.of(made) : List.of();
        if (filled != null && filled.containsKey(position)) return filled.get(position);
        boolean isUnfilled = routine.inputs[position].kind == Slot.Kind.SLOTS && routine.inputs[position].owned;
        return lives[position] == null || isUnfilled ? List.of() : List.of((Pointer) arguments[position]);
    }

    Life lifeOf(int position, Pointer object) {
        return position >= 0 && lives[position] != null && object == arguments[position] ? lives[position] : object.life;
    }

    /** An index or a key as a value that can be compared, or null if it is an object. */
    Object elementKey(int position) {
        Object value = arguments[position];
        if (value instanceof BytePointer bytes) return bytes.getString();
        return value instanceof Pointer ? null : value;
    }
}
