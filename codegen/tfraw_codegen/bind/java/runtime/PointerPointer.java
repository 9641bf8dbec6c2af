package tfraw;

import java.util.*;

/** An array of pointers: a {@code T**}. It keeps what is put in it alive, and owns what a call stores for its caller. */
public class PointerPointer<P extends Pointer> extends Pointer {
    static final Type $ = new Type(PointerPointer.class, Long.BYTES);

    /** The wrappers that it knows, by the address of their slot. */
    final Map<Long, Pointer> targets = new HashMap<>();

    PointerPointer(Type type) { super(type); }

    public PointerPointer() { super($); }

    /** That many null pointers. */
    public PointerPointer(long size) {
        super($);
        allocate$(size);
    }

    @SafeVarargs
    public PointerPointer(P... pointers) {
        this(pointers.length);
        for (int i = 0; i < pointers.length; i++) put(i, pointers[i]);
    }

    public PointerPointer(String... strings) {
        this(strings.length);
        for (int i = 0; i < strings.length; i++) put(i, strings[i] == null ? null : new BytePointer(strings[i]));
    }

    /** A cast. */
    public PointerPointer(Pointer p) {
        super($);
        castFrom(p);
    }

    public PointerPointer<P> put(long i, Pointer p) {
        Owner owner = pin(true, "the array"), theirs = null;
        try {
            long slot = addressOf(i, 1);
            boolean isNull = p == null || p.life == Owner.NULL;
            if (!isNull) theirs = p.pin(false, "the element");
            owner.hold(slot, isNull ? null : p.life);
            Native.write(slot, isNull ? 0 : p.addressAs(p.type));
            targets.put(slot, isNull ? null : p);
            return this;
        } finally {
            if (theirs != null) theirs.letGo();
            owner.letGo();
        }
    }

    public Pointer get() { return get(0); }

    /** The wrapper that was put there or that a call stored, or else a plain Pointer. Null for a null pointer. */
    public Pointer get(long i) {
        Owner owner = pin(false, "the array");
        try {
            long slot = addressOf(i, 1), at = Native.read(slot);
            Pointer known = targets.get(slot);
            if (at == 0) return null;
            if (known != null && (known.isNull() || known.current == at)) return known;
            Pointer plain = new Pointer();
            plain.point(at, life, anchor);
            return plain;
        } finally {
            owner.letGo();
        }
    }

    public <Q extends Pointer> Q get(Class<Q> cls) { return get(cls, 0); }

    public <Q extends Pointer> Q get(Class<Q> cls, long i) {
        Pointer p = get(i);
        return p == null || cls.isInstance(p) ? cls.cast(p) : p.getPointer(cls);
    }

    public String getString(long i) {
        BytePointer text = get(BytePointer.class, i);
        return text == null ? null : text.getString();
    }
}
