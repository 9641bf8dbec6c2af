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
        Pointer element = p == null || p.life == Owner.NULL ? null : p;
        try (Pin pin = pin(true, "the array"); var _ = element == null ? null : element.pin(false, "the element")) {
            long slot = addressOf(i, 1);
            if (element != null) element.life.owner.requireKeepable("the element");
            pin.life().owner.hold(slot, element == null ? null : element.life);
            Native.write(slot, element == null ? 0 : element.addressAs(element.type));
            targets.put(slot, element);
            return this;
        }
    }

    public Pointer get() { return get(0); }

    /** The wrapper that was put there or that a call stored, or else a plain Pointer. Null for a null pointer. */
    public Pointer get(long i) {
        try (var _ = pin(false, "the array")) {
            long slot = addressOf(i, 1), at = Native.read(slot);
            Pointer known = targets.get(slot);
            if (at == 0) return null;
            if (known != null && (known.isNull() || known.current == at)) return known;
            Pointer plain = new Pointer();
            plain.point(at, life, anchor);
            return plain;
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
