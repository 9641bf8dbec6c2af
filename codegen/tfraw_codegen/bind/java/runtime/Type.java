package tfraw;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.Arrays;

/** What the runtime knows of one class. The class has it in its field {@code $}. Nothing is linked before it is used. */
final class Type {
    private static final long UNKNOWN = Long.MIN_VALUE;

    final Class<?> cls;

    /** Its topmost C++ base, or null if it is raw memory. */
    final Type family;

    private final Type base;
    private final int depth;
    private final boolean hasVirtualBase;
    private final String upcastSymbol, downcastSymbol, sizeSymbol;
    private final Routine[] routines;

    /** From its address to each base's, by the base's depth. */
    private final long[] offsets;

    private long size;
    private MemorySegment upcast;
    private MethodHandle blank;
    private Constructor<?> empty, copy;

    Type(Class<?> cls, int routines, String sizeSymbol, Type base, String upcast, String downcast, boolean isVirtual) {
        this.cls = cls;
        this.routines = new Routine[routines];
        this.sizeSymbol = sizeSymbol;
        this.base = base;
        upcastSymbol = upcast;
        downcastSymbol = downcast;
        family = base == null ? this : base.family;
        depth = base == null ? 0 : base.depth + 1;
        hasVirtualBase = isVirtual || base != null && base.hasVirtualBase;
        offsets = new long[depth];
        Arrays.fill(offsets, UNKNOWN);
    }

    /** Raw memory with elements of this size. */
    Type(Class<?> cls, long size) {
        this.cls = cls;
        this.size = size;
        family = base = null;
        upcastSymbol = downcastSymbol = sizeSymbol = null;
        routines = null;
        offsets = null;
        depth = 0;
        hasVirtualBase = false;
    }

    static Type named(String name) {
        try {
            return of(Class.forName("tfraw.".concat(name)));
        } catch (ClassNotFoundException missing) {
            throw new NoClassDefFoundError(missing.getMessage());
        }
    }

    static Type of(Class<?> cls) {
        try {
            return (Type) cls.getDeclaredField("$").get(null);
        } catch (ReflectiveOperationException missing) {
            throw new IllegalArgumentException(cls.getName() + " is not one of tfraw's classes");
        }
    }

    /** A routine is immutable, or fills in values that every thread would agree on, so a race does no harm. */
    Routine at(int index, String plan) {
        Routine routine = routines[index];
        return routine != null ? routine : (routines[index] = new Routine(plan));
    }

    /** Or -1 if C++ only declares it. */
    long size() {
        if (size == 0) size = sizeSymbol == null ? -1 : Native.call(Native.find(sizeSymbol), 0);
        return size;
    }

    Life.Place place(long address) { return new Life.Place(family == null ? 0 : upcast(address, family), family); }

    long upcast(long address, Type target) {
        if (target == this) return address;
        long offset = offsets[target.depth];
        return offset != UNKNOWN ? address + offset : askForUpcast(address, target);
    }

    private long askForUpcast(long address, Type target) {
        if (upcast == null) upcast = Native.find(upcastSymbol);
        long found = base.upcast(Native.call(upcast, address), target);
        if (!hasVirtualBase) offsets[target.depth] = found - address;
        return found;
    }

    /** The address as this type, of an object that is known as `source`. Zero if it is not one. */
    long cast(long address, Type source) {
        if (cls.isAssignableFrom(source.cls)) return source.upcast(address, this);
        if (base == null || downcastSymbol == null) return 0;
        long asBase = base.cast(address, source);
        return asBase == 0 ? 0 : Native.call(Native.find(downcastSymbol), asBase);
    }

    /** A null wrapper. */
    Pointer blank() {
        try {
            if (blank == null) {
                MethodHandle found = MethodHandles.lookup().findConstructor(cls, MethodType.methodType(void.class, Type.class));
                blank = found.asType(MethodType.methodType(Pointer.class, Type.class));
            }
            return (Pointer) blank.invokeExact(this);
        } catch (Throwable failure) {
            throw Failures.unchecked(failure);
        }
    }

    /** A default-constructed object. */
    Pointer create() {
        if (empty == null && (empty = constructor()) == null) {
            throw new IllegalArgumentException("a " + cls.getSimpleName() + " cannot be made from nothing");
        }
        return construct(empty);
    }

    /** Null if the class cannot be copied. */
    Pointer copy(Pointer original) {
        return copy == null && (copy = constructor(cls)) == null ? null : construct(copy, original);
    }

    private Constructor<?> constructor(Class<?>... params) {
        try {
            return cls.getConstructor(params);
        } catch (NoSuchMethodException none) {
            return null;
        }
    }

    private static Pointer construct(Constructor<?> constructor, Object... arguments) {
        try {
            return (Pointer) constructor.newInstance(arguments);
        } catch (ReflectiveOperationException failure) {
            throw Failures.unchecked(failure instanceof InvocationTargetException ? failure.getCause() : failure);
        }
    }
}
