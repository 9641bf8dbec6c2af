package tfraw;

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.net.URISyntaxException;
import java.nio.file.*;
import java.util.Arrays;

/**
 * The shim, and the only place that calls into it. Every integer and pointer crosses as a long: on 64-bit Linux each
 * has a register or a stack slot to itself, and a function ignores those that it does not declare.
 */
final class Native {
    static final int REGISTERS = 6;
    static final Linker LINKER = Linker.nativeLinker();
    static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /** One constant handle serves nearly all functions, so the JIT inlines it, and a function links by lookup alone. */
    private static final MethodHandle INTEGERS = LINKER.downcallHandle(integers(REGISTERS));

    private static SymbolLookup shim;

    private Native() {}

    static FunctionDescriptor integers(int count) {
        MemoryLayout[] layouts = new MemoryLayout[count];
        Arrays.fill(layouts, JAVA_LONG);
        return FunctionDescriptor.of(JAVA_LONG, layouts);
    }

    static MemorySegment find(String symbol) {
        MemorySegment found = shim().find(symbol).or(() -> LINKER.defaultLookup().find(symbol)).orElse(null);
        if (found != null) return found;
        throw new UnsatisfiedLinkError(
                library() + " has no " + symbol + ". This jar is for a build on TensorFlow " + Shim.TENSORFLOW
                        + "; run `tfraw bind java` again.");
    }

    private static synchronized SymbolLookup shim() {
        if (shim == null) {
            Path library = library();
            if (!Files.exists(library)) {
                throw new UnsatisfiedLinkError(library + " does not exist. Name libtfraw.so with -Dtfraw.library=FILE.");
            }
            try {
                shim = SymbolLookup.libraryLookup(library, Arena.global());
            } catch (IllegalArgumentException failure) {
                throw new UnsatisfiedLinkError(library + " cannot be loaded. `ldd` shows what it lacks.");
            }
        }
        return shim;
    }

    private static Path library() {
        String named = System.getProperty("tfraw.library");
        if (named != null) return Path.of(named);
        try {
            Path jar = Path.of(Native.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            Path beside = jar.resolveSibling("tfraw/lib/libtfraw.so");
            if (Files.exists(beside)) return beside;
        } catch (URISyntaxException | RuntimeException notAFile) {
            // The classes came from somewhere else, such as a jar inside a jar.
        }
        return Path.of(Shim.LIBRARY);
    }

    static long call(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) INTEGERS.invokeExact(function, a, b, c, d, e, f);
        } catch (Throwable failure) {
            throw Failures.unchecked(failure);
        }
    }

    static long call(MemorySegment function, long a) {
        return call(function, a, 0, 0, 0, 0, 0);
    }

    /**
     * For a function with floats or many arguments: a handle from their bits in a long[] to the result's bits. A float
     * crosses as the low half of a double, which is where its register or its stack slot has it.
     */
    static MethodHandle spreading(MemorySegment function, MemoryLayout result, MemoryLayout[] params) {
        MethodHandle handle = LINKER.downcallHandle(function, FunctionDescriptor.of(result, params));
        MethodHandle fromBits = method(Double.class, "longBitsToDouble", double.class, long.class);
        MethodHandle toBits = method(Double.class, "doubleToRawLongBits", long.class, double.class);
        for (int i = 0; i < params.length; i++) {
            if (params[i] == JAVA_DOUBLE) handle = MethodHandles.filterArguments(handle, i, fromBits);
        }
        if (result == JAVA_DOUBLE) handle = MethodHandles.filterReturnValue(handle, toBits);
        return handle.asSpreader(long[].class, params.length);
    }

    static MethodHandle method(Class<?> owner, String name, Class<?> result, Class<?> param) {
        try {
            return MethodHandles.lookup().findStatic(owner, name, MethodType.methodType(result, param));
        } catch (ReflectiveOperationException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** A field of the type int, in the class that made the lookup. */
    static VarHandle counter(MethodHandles.Lookup lookup, String field) {
        return ConstantBootstraps.fieldVarHandle(lookup, field, VarHandle.class, lookup.lookupClass(), int.class);
    }

    static long read(long address) { return MEMORY.get(JAVA_LONG_UNALIGNED, address); }

    static void write(long address, long value) { MEMORY.set(JAVA_LONG_UNALIGNED, address, value); }

    static byte[] bytes(long address, long size) { return MEMORY.asSlice(address, size).toArray(JAVA_BYTE); }

    /** The functions that the runtime itself calls. */
    static final class Helpers {
        static final MemorySegment STRING_NEW = find("tfraw_string_new"), STRING_FREE = find("tfraw_string_free");
        static final MemorySegment ERROR_NEW = find("tfraw_error_new"), ERROR_FREE = find("tfraw_error_free");
        static final MemorySegment ERROR_STORE = find("tfraw_error_store");
        static final MemorySegment ALLOCATE = find("aligned_alloc"), FREE = find("free");
    }
}
