package tfraw;

import java.lang.foreign.*;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.*;

/**
 * An address, with a position, a limit and a capacity that count elements, as in JavaCPP. A capacity of 0 means that it
 * is unknown. Every generated class extends this one.
 */
public class Pointer implements AutoCloseable {
    static final Type $ = new Type(Pointer.class, 1);
    private static final long ALIGNMENT = 64;

    final Type type;
    Life life = Owner.NULL;

    /** Shared by an owner's wrapper and its views. When none of them is left, the owner is closed. */
    Object anchor;
    boolean owns, isReadOnly;

    /** Of element 0, and of the element at the position. The second is zero if there is no such element. */
    long address, current;
    long position, limit, capacity;

    /** How many bytes there really are, or -1 if nobody knows. */
    long extent = -1;
    private int hash;

    Pointer(Type type) { this.type = type; }

    /** A null pointer. */
    public Pointer() { this($); }

    /** The same address, without its class. It shares the life of {@code p}, and does not own it. */
    public Pointer(Pointer p) {
        this($);
        castFrom(p);
    }

    /** Shares native memory. If its arena can be closed, using this throws afterwards, and C++ may not store it. */
    public Pointer(MemorySegment segment) {
        this($);
        share(segment);
    }

    // What generated classes and the runtime build on.

    final void own(long at, MemorySegment release, long released) {
        Object token = new Object();
        point(at, Owner.of(type.place(at), release, released, token), token);
        owns = true;
    }

    final void point(long at, Life life, Object anchor) {
        this.life = life;
        this.anchor = anchor;
        address = current = at;
        position = limit = capacity = 0;
        extent = -1;
        owns = isReadOnly = false;
    }

    /** Makes what one of its iterators gave a view of this object, so that it outlasts the iterator. */
    final <E> E adoptView$(E element) {
        if (element instanceof Pointer view && !view.owns) {
            view.life = life.view(view.life.place, null);
            view.anchor = anchor;
        }
        return element;
    }

    final void sized(long count) {
        limit = capacity = count;
        extent = count * type.size();
    }

    final void allocate$(long count) {
        if (count < 0) throw new IllegalArgumentException("a size must not be negative");
        long bytes = Math.multiplyExact(count, type.size());
        long at = Native.call(Native.Helpers.ALLOCATE, ALIGNMENT, bytes + ALIGNMENT & -ALIGNMENT, 0, 0, 0, 0);
        if (at == 0) throw new OutOfMemoryError("cannot allocate " + bytes + " bytes");
        Native.MEMORY.asSlice(at, bytes).fill((byte) 0);
        own(at, Native.Helpers.FREE, at);
        sized(count);
    }

    final void share(MemorySegment segment) {
        if (!segment.isNative()) throw new IllegalArgumentException("C++ cannot share memory of the Java heap");
        if (segment.address() == 0) return;
        own(segment.address(), null, 0);
        life.owner.memory = segment;
        isReadOnly = segment.isReadOnly();
        sized(segment.byteSize() / type.size());
    }

    final void castFrom(Pointer p) {
        if (p == null || p.life == Owner.NULL) return;
        try (var _ = p.pin(false, "the pointer")) {
            if (type.family == null || p.type.family == null || p.type == type) {
                point(p.address, p.life, p.anchor);
                long theirs = p.type.size(), ours = type.size();
                extent = p.extent;
                if (theirs > 0 && ours > 0) {
                    capacity = p.capacity * theirs / ours;
                    limit = p.limit * theirs / ours;
                    position(p.position * theirs / ours);
                }
            } else {
                long at = type.cast(p.addressAs(p.type), p.type);
                if (at == 0) throw new ClassCastException("this " + p.className$() + " is not a " + className$());
                point(at, p.life, p.anchor);
            }
            isReadOnly = p.isReadOnly;
        }
    }

    /** Checks that it can be used. */
    final Pin pin(boolean writes, String what) {
        Life life = this.life;
        life.owner.retain();
        if (!isUsable(life, writes)) {
            life.owner.letGo();
            throw refusal(life, what + " (" + className$() + ") ");
        }
        Reference.reachabilityFence(this);
        return new Pin(life);
    }

    final boolean isUsable(Life life, boolean writes) {
        return life.owner.closed == null && life.ended == null && !(writes && isReadOnly) && !life.owner.hasLostMemory();
    }

    private RuntimeException refusal(Life life, String subject) {
        Owner owner = life.owner;
        if (life == Owner.NULL) return new NullPointerException(subject + owner.closed);
        if (life.ended != null) return new IllegalStateException(subject + life.ended);
        if (owner.closed != null) {
            return new IllegalStateException(subject + (owner.isCounted && !owns ? "lies in an object that " : "") + owner.closed);
        }
        if (owner.hasLostMemory()) return new IllegalStateException(subject + "has memory of an Arena that was closed");
        return new UnsupportedOperationException(subject + "is const, and the call would change it");
    }

    final long addressAs(Type target) {
        long at = current;
        if (at == 0) throw missing();
        return target == type ? at : type.upcast(at, target);
    }

    private RuntimeException missing() {
        VarHandle.acquireFence();
        if (life == Owner.CLOSED) return new IllegalStateException("this " + className$() + " was closed by another thread");
        return new IndexOutOfBoundsException("this " + className$() + " has no element at position " + position);
    }

    /** The address of `bytes` bytes from the position, if they can be there. */
    final long addressOf(long bytes) {
        long offset = position * type.size();
        if (offset < 0 || bytes < 0 || extent >= 0 && bytes > extent - offset || current == 0 && bytes > 0) {
            throw new IndexOutOfBoundsException(
                    bytes + " bytes from position " + position + " are beyond this " + className$() + " of capacity " + capacity);
        }
        return address + offset;
    }

    /** The address of `count` elements, from the one that is `index` after the position. */
    final long addressOf(long index, long count) {
        long size = type.size(), first = Math.addExact(position, index);
        long room = extent >= 0 ? extent / size : capacity > 0 ? capacity : Long.MAX_VALUE / size;
        if (first < 0 || count < 0 || count > room - first) {
            throw new IndexOutOfBoundsException("element " + first + " and " + count + " from there are beyond the capacity " + room);
        }
        return address + first * size;
    }

    /** The bytes from the position to the limit. */
    final long remainingBytes() {
        if (limit == 0 && extent < 0) {
            if (type.family != null && type.size() > 0) return type.size();
            throw new IllegalStateException("the size of this " + className$() + " is unknown; give it with capacity(n)");
        }
        return Math.max(0, limit - position) * type.size();
    }

    final String className$() { return type.cls.getSimpleName(); }

    // JavaCPP's methods.

    /** The address of element 0. It keeps nothing alive. */
    public final long address() { return address; }

    /** Whether it is null, or can no longer be used. */
    public final boolean isNull() { return life.ended != null || life.owner.closed != null; }

    public static boolean isNull(Pointer p) { return p == null || p.isNull(); }

    /** Makes this wrapper null, and leaves the object to the collector. */
    public final void setNull() { point(0, Owner.NULL, null); }

    /** Whether C++ gave it out as const. */
    public final boolean isReadOnly() { return isReadOnly; }

    /** The size of one element, or -1 if C++ only declares its class. */
    public final int sizeof() { return (int) type.size(); }

    public final long position() { return position; }

    public Pointer position(long position) {
        long size = type.size(), count = extent >= 0 ? extent / size : capacity > 0 ? capacity : type.family == null ? Long.MAX_VALUE : 1;
        this.position = position;
        current = address == 0 || position < 0 || position >= count || size < 0 && position > 0 ? 0 : address + position * size;
        return this;
    }

    public final long limit() { return limit; }

    public Pointer limit(long limit) {
        this.limit = limit;
        return this;
    }

    public final long capacity() { return capacity; }

    /** Also sets the limit. It cannot extend memory whose size is known. */
    public Pointer capacity(long capacity) {
        this.capacity = limit = capacity;
        return position(position);
    }

    /** Another wrapper, {@code i} elements further on. */
    public Pointer getPointer(long i) {
        Pointer other = type.blank();
        long before = position;
        other.castFrom(this);
        return other.position(before + i);
    }

    /** A cast, as by the constructor of that class that takes a Pointer. */
    public final <P extends Pointer> P getPointer(Class<P> cls) {
        Pointer other = Type.of(cls).blank();
        other.castFrom(this);
        return cls.cast(other);
    }

    /**
     * Ends this wrapper. If it owns its object, its views end too, and the object is released as soon as no holder and
     * no running call needs it.
     */
    @Override
    public final void close() {
        Life before = life;
        boolean owned = owns;
        if (before == Owner.NULL) return;
        life = Owner.CLOSED;
        VarHandle.releaseFence(); // A thread that sees no address also sees why.
        address = current = 0;
        if (owned) before.owner.close("was closed");
        anchor = null;
    }

    public final void deallocate() { close(); }

    /** With false, it gives up the object, which is then never released by Java. */
    public final void deallocate(boolean deallocate) {
        if (deallocate) {
            close();
        } else if (owns && life.owner.isCounted) {
            life.owner.disown();
            Owner.PROCESS.inherit(null, life.owner);
        }
    }

    /** How many owners have been neither closed nor collected. */
    public static long totalCount() { return Reaper.OPEN.sum(); }

    /** The memory from the position to the limit, which the segment keeps from being released. */
    public final MemorySegment asSegment() { return asSegment(Arena.ofAuto()); }

    /** The same, until the arena is closed. Memory from an arena that can be closed lasts as long as that one instead. */
    public MemorySegment asSegment(Arena arena) {
        try (Pin pin = pin(false, "the pointer")) {
            Owner owner = pin.life().owner;
            long bytes = remainingBytes(), at = addressOf(bytes);
            if (owner.hasClosableMemory()) return owner.memory.asSlice(at - owner.memory.address(), bytes);
            MemorySegment segment = MemorySegment.ofAddress(at).reinterpret(bytes, arena, unused -> owner.letGo());
            owner.retain();
            return isReadOnly ? segment.asReadOnly() : segment;
        }
    }

    public final ByteBuffer asByteBuffer() { return asSegment().asByteBuffer().order(ByteOrder.nativeOrder()); }

    /** Sets each byte from the position to the limit. */
    public final Pointer fill(int value) {
        if (type.family != null) throw new UnsupportedOperationException("the bytes of a " + className$() + " are not its value");
        try (var _ = pin(true, "the pointer")) {
            long bytes = remainingBytes();
            Native.MEMORY.asSlice(addressOf(bytes), bytes).fill((byte) value);
            return this;
        }
    }

    public final Pointer zero() { return fill(0); }

    /** Whether both point to the same place. */
    @Override
    public boolean equals(Object other) {
        if (other == this) return true;
        if (!(other instanceof Pointer p) || isNull() || p.isNull() || current == 0 || p.current == 0) return false;
        return type.family == null || p.type.family == null ? current == p.current : type.place(current).equals(p.type.place(p.current));
    }

    /** It stays the same once the object has ended, so that a set still finds it. */
    @Override
    public int hashCode() {
        if (life == Owner.NULL) return 0;
        if (!isNull()) hash = Long.hashCode(current == 0 || type.family == null ? current : type.place(current).address());
        return hash;
    }

    @Override
    public String toString() { return address$(); }

    final String address$() {
        return className$() + "[address=0x" + Long.toHexString(address) + ",position=" + position + ",limit=" + limit + ",capacity=" + capacity + "]";
    }
}
