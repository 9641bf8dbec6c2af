// A worker, as bench/workers.py describes: calls through tfraw.jar, and the same C functions by hand.

import static java.lang.foreign.ValueLayout.*;

import java.io.*;
import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import tfraw.*;

public class Calls {
    static final SymbolLookup SHIM = SymbolLookup.libraryLookup(System.getProperty("tfraw.library"), Arena.global());
    static final MethodHandle DIM_SIZE = link("tfraw_Tensor__dim_size_const__int32", JAVA_LONG, ADDRESS, JAVA_INT, ADDRESS);
    static final MethodHandle CONTAINS = link(
            "tfraw_FunctionLibraryDefinition__Contains_const__string_cref", JAVA_BOOLEAN, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS);
    static final MemorySegment ERROR = Arena.global().allocate(ADDRESS);
    static final int BATCH = 100; // Short loops that are called often, so that the JIT compiles them whole.

    static Tensor tensor = new Tensor(DataType.DT_FLOAT, new TensorShape(2, 3));
    static Tensor foreign;
    static FunctionLibraryDefinition library = new FunctionLibraryDefinition(OpRegistry.Global(), new FunctionDefLibrary());
    static MemorySegment tensorAddress = MemorySegment.ofAddress(tensor.address());
    static MemorySegment libraryAddress = MemorySegment.ofAddress(library.address());
    static long sum;

    static MethodHandle link(String symbol, MemoryLayout result, MemoryLayout... params) {
        return Linker.nativeLinker().downcallHandle(SHIM.find(symbol).orElseThrow(), FunctionDescriptor.of(result, params));
    }

    static Tensor copy() { return new Tensor(tensor); }

    static void check() {
        if (ERROR.get(JAVA_LONG, 0) != 0) throw new IllegalStateException();
    }

    static void number() {
        for (int i = 0; i < BATCH; i++) sum += tensor.dim_size(i & 1);
    }

    static void foreignNumber() {
        for (int i = 0; i < BATCH; i++) sum += foreign.dim_size(i & 1);
    }

    static void numberByHand() throws Throwable {
        for (int i = 0; i < BATCH; i++) {
            sum += (long) DIM_SIZE.invokeExact(tensorAddress, i & 1, ERROR);
            check();
        }
    }

    static void string() {
        for (int i = 0; i < BATCH; i++) if (library.Contains("x")) sum++;
    }

    static void stringByHand() throws Throwable {
        for (int i = 0; i < BATCH; i++) {
            try (Arena arena = Arena.ofConfined()) {
                if ((boolean) CONTAINS.invokeExact(libraryAddress, arena.allocateFrom("x"), 1L, ERROR)) sum++;
            }
            check();
        }
    }

    public static void main(String[] args) throws Throwable {
        foreign = java.util.concurrent.CompletableFuture.supplyAsync(Calls::copy).get();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split(" ", 2);
            long batches = Math.ceilDiv(Long.parseLong(words[0]), BATCH), start = System.nanoTime();
            for (long i = 0; i < batches; i++) {
                switch (words[1]) {
                    case "number" -> number();
                    case "foreign" -> foreignNumber();
                    case "number by hand", "foreign by hand" -> numberByHand();
                    case "string" -> string();
                    default -> stringByHand();
                }
            }
            System.out.println((System.nanoTime() - start) / 1e9 / (batches * BATCH));
        }
    }
}
