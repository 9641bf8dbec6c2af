import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static tfraw.DataType.*;
import static tfraw.tensorflow.*;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.BooleanSupplier;
import tfraw.*;

/** Each public method is a test. This prints a line for each: its name, and "ok" or why not. */
public class Cases {
    public static void main(String[] args) throws Exception {
        for (Method test : Cases.class.getDeclaredMethods()) {
            if (Modifier.isStatic(test.getModifiers()) || !Modifier.isPublic(test.getModifiers())) continue;
            if (args.length > 0 && !List.of(args).contains(test.getName())) continue;
            try {
                test.invoke(new Cases());
                System.out.println(test.getName() + "\tok");
            } catch (InvocationTargetException failure) {
                List<StackTraceElement> trace = List.of(failure.getCause().getStackTrace());
                Object places = trace.stream().filter(frame -> frame.getClassName().equals("Cases")).toList();
                System.out.println(test.getName() + "\t" + (failure.getCause() + " at " + places).replace('\n', ' '));
            }
        }
    }

    interface Action {
        void run() throws Exception;
    }

    static void same(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) throw new AssertionError(Arrays.deepToString(new Object[] {expected, actual}));
    }

    static <T extends Throwable> T fails(Class<T> cls, String text, Action action) {
        try {
            action.run();
        } catch (Throwable failure) {
            if (cls.isInstance(failure) && ("" + failure.getMessage()).contains(text)) return cls.cast(failure);
            throw new AssertionError("another failure: " + failure);
        }
        throw new AssertionError("it did not fail");
    }

    static void ended(String text, Action action) { fails(IllegalStateException.class, text, action); }

    static void eventually(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; !condition.getAsBoolean(); i++) {
            if (i == 1000) throw new AssertionError("it never happened");
            System.gc();
            Thread.sleep(10);
        }
    }

    /** Returns once what was forgotten before has been closed. */
    static void collect() throws InterruptedException {
        for (int round = 0; round < 2; round++) {
            Tensor probe = new Tensor(1f);
            new Tensor(probe);
            eventually(probe::RefCountIsOne);
        }
    }

    static GraphDef twoNodes() {
        return Samples.parsed(new GraphDef(), "node { name: 'a' attr { key: 'n' value { i: 3 } } } node { name: 'b' }");
    }

    // Lifetimes.

    public void closedObjectsAndTheirViewsThrow() {
        Tensor tensor = new Tensor(DT_FLOAT, new TensorShape(2, 3));
        TensorShape shape = tensor.shape();
        tensor.close();
        tensor.close();
        ended("was closed", tensor::NumElements);
        ended("lies in an object that was closed", shape::dims);
        ended("was closed", () -> new Tensor(tensor));
        same(true, tensor.isNull() && shape.isNull());
    }

    public void closingAViewOrACastLeavesItsOwner() {
        GraphDef graph = twoNodes();
        graph.node(0).close();
        new GraphDef(new Pointer(graph)).close();
        same("a", graph.node(0).name().getString());
    }

    public void aViewKeepsItsOwner() throws Exception {
        NodeDef node = twoNodes().node(1);
        collect();
        same("b", node.name().getString());
    }

    public void forgottenObjectsAreReleased() throws Exception {
        Tensor tensor = new Tensor(1f);
        new TensorValue(new Tensor(tensor));
        eventually(tensor::RefCountIsOne);
    }

    public void aHolderKeepsWhatIsClosedUntilItsFieldIsSetAgain() throws Exception {
        Tensor tensor = new Tensor(5f), copy = new Tensor(tensor);
        OpKernelContext.Params params = new OpKernelContext.Params();
        try (copy; TensorValue value = new TensorValue(copy)) {
            params.inputs(List.of(value));
        }
        collect();
        same(new float[] {5}, params.inputs().get(0).tensor().toFloatArray());
        same(false, tensor.RefCountIsOne());
        params.inputs(List.of());
        eventually(tensor::RefCountIsOne);
    }

    public void aStoredSpanSurvivesItsVectorsGrowth() {
        TensorValueVector values = Samples.TensorValueVector();
        OpKernelContext.Params params = new OpKernelContext.Params().inputs(values);
        for (int i = 0; i < 50; i++) values.add(values.get(0));
        same(new float[] {2}, params.inputs().get(0).tensor().toFloatArray());
        same(new float[] {2}, values.get(50).tensor().toFloatArray());
    }

    public void storedStringsAreKept() throws Exception {
        Stage.Attrs attrs = Stage.Container("c".repeat(40)).Capacity(2).SharedName(new BytePointer("s"));
        collect();
        same("c".repeat(40) + "s", attrs.container_().getString() + attrs.shared_name_());
    }

    public void aCallEndsOnlyTheViewsThatItFrees() {
        GraphDef graph = twoNodes();
        AttrValue value = graph.node(0).attr().get("n");
        NodeDef first = graph.node().get(0), second = graph.node(1);
        graph.mutable_node(0).clear_attr(); // Through another wrapper.
        ended("may have been freed by NodeDef.clear_attr", value::i);
        same("a", first.name().getString());
        graph.mutable_node().remove(1);
        ended("may have been freed", second::name);
        NodeDef again = graph.node(0);
        graph.Clear();
        ended("GraphDef.Clear", again::name);
    }

    public void overwritingOneElementLeavesTheOthers() {
        TensorVector tensors = new TensorVector(List.of(new Tensor(1), new Tensor(2)));
        Tensor first = tensors.get(0), second = tensors.get(1);
        tensors.put(0, new Tensor(3));
        ended("may have been freed", first::dims);
        same(new int[] {2}, second.toIntArray());
    }

    public void holdersOfWhatIsFreedThrow() {
        GraphDef graph = twoNodes();
        AttrSlice slice = new AttrSlice(graph.node(0));
        AttrValue value = slice.Find("n");
        graph.mutable_node(0).clear_attr();
        ended("clear_attr", value::i);
        same(null, slice.Find("n"));
        graph.clear_node();
        ended("clear_node", slice::size);
    }

    static Graph chain() {
        Graph graph = new Graph(OpRegistry.Global());
        ConvertGraphDefToGraph(new GraphConstructorOptions(), Samples.parsed(new GraphDef(),
                "node { name: 'a' op: 'NoOp' attr { key: '_n' value { i: 3 } } } node { name: 'b' op: 'NoOp' input: '^a' }"), graph);
        return graph;
    }

    public void viewsEndWhicheverWayTheirObjectWasReached() {
        Graph graph = chain();
        Node byId = graph.FindNodeId(2), walked = graph.op_nodes().iterator().next();
        NodeDef first = byId.def();
        walked.ClearAttr("_n");
        ended("Node.ClearAttr", first::name);
        NodeDef second = walked.def();
        byId.set_name("c");
        ended("Node.set_name", second::name);
        NodeDef third = walked.def();
        graph.RemoveNode(byId);
        ended("Graph.RemoveNode", third::name);

        Tensor tensor = new Tensor(1f);
        FloatPointer data = new FloatPointer(tensor.data());
        new TensorValue(tensor).tensor().put(new Tensor(2f));
        ended("Tensor.put", data::get);

        OpDef def = Samples.parsed(new OpDef(), "attr { name: 'n' }");
        OpDef_AttrDef attr = def.attr(0);
        new OpDefPtrToStatusFn(given -> null).call(def);
        same("n", attr.name().getString());
        new OpDefPtrToStatusFn(given -> {
            given.Clear();
            return null;
        }).call(def);
        ended("OpDef.Clear", attr::name);
    }

    public void theMemoryOfEachElementEndsWithThatElement() {
        TensorVector tensors = new TensorVector(List.of(new Tensor(1), new Tensor(2), new Tensor(3)));
        List<IntPointer> data = tensors.stream().map(tensor -> new IntPointer(tensor.data())).toList();
        tensors.put(1, new Tensor(4));
        ended("may have been freed", data.get(1)::get);
        same(List.of(1, 3), List.of(data.get(0).get(), data.get(2).get()));
    }

    public void aGraphCanBeRewiredInAForLoop() {
        Graph graph = chain();
        Node last = graph.FindNodeId(3);
        List<NodeDef> defs = new ArrayList<>();
        for (Edge edge : last.in_edges()) {
            Node source = edge.src();
            graph.RemoveEdge(edge);
            ended("Graph.RemoveEdge", edge::id);
            for (int i = 0; i < 100; i++) graph.AddControlEdge(source, last, true);
            defs.add(source.def());
        }
        for (Edge edge : last.in_edges()) graph.AddControlEdge(edge.src(), last, true);
        same(200L, last.in_edges().size());
        for (Node node : graph.op_nodes()) defs.add(node.def());
        same(List.of("a", "a", "b"), defs.stream().map(def -> def.name().getString()).toList());
        graph.Clear();
        for (NodeDef def : defs) ended("Graph.Clear", def::name);
    }

    public void aClosedObjectCanBePrintedAndFoundInASet() {
        Tensor tensor = new Tensor(1f);
        Set<Tensor> open = new HashSet<>(List.of(tensor));
        tensor.close();
        same(true, open.remove(tensor) && tensor.toString().startsWith("Tensor[address="));
    }

    public void aFoundFunctionOutlastsItsRemovalButNotClear() {
        FunctionLibraryDefinition library = Samples.FunctionLibraryDefinition();
        FunctionDef found = library.Find("f");
        library.RemoveFunction("f");
        same("f", found.signature().name().getString());
        same(null, library.Find("f"));
        library.Clear();
        ended("Clear", found::signature);
    }

    public void movedAndDestroyedObjectsThrow() {
        Device device = DeviceFactory.NewDevice("CPU", new SessionOptions(), Samples.JOB);
        OpKernelContext.Params params = new OpKernelContext.Params().device(device);
        DynamicDeviceMgr manager = new DynamicDeviceMgr(device);
        ended("was taken over by new DynamicDeviceMgr", device::name);
        fails(IllegalArgumentException.class, "must be an owner", () -> new DynamicDeviceMgr(manager.HostCPU()));
        manager.close();
        same(Samples.JOB + "/device:CPU:0", params.device().name().getString());

        TF_Status status = TF_NewStatus();
        TF_DeleteStatus(status);
        ended("was destroyed by", () -> TF_GetCode(status));
        status.close();
    }

    public void constObjectsCannotBeChanged() {
        NodeDef node = new NodeDef();
        fails(UnsupportedOperationException.class, "is const", () -> node.experimental_debug_info().add_original_node_names("x"));
        fails(UnsupportedOperationException.class, "is const", () -> twoNodes().node().get(0).set_name("x"));
        same(0, new NodeDef().experimental_debug_info().original_node_names_size());
    }

    public void aPartCanBeCopiedOverItsWhole() {
        AttrValue value = Samples.parsed(new AttrValue(), "func { attr { key: 'k' value { s: 'inner' } } }");
        value.CopyFrom(value.func().attr().get("k"));
        same("inner", value.s().getString());
    }

    public void closingDuringACallWaitsForIt() throws Exception {
        Semaphore started = new Semaphore(0), closed = new Semaphore(0);
        Fn function = new Fn(() -> {
            started.release();
            closed.acquire();
        });
        FutureTask<Void> call = new FutureTask<>(function::call, null);
        new Thread(call).start();
        started.acquire();
        function.close();
        closed.release();
        call.get();
        ended("was closed", function::call);
    }

    public void aCallbackCanCloseWhatIsRunning() throws Exception {
        Fn[] function = new Fn[1];
        Fn.Lambda lambda = () -> function[0].close();
        WeakReference<Object> weak = new WeakReference<>(lambda);
        function[0] = new Fn(lambda);
        lambda = null;
        function[0].call();
        ended("was closed", function[0]::call);
        eventually(() -> weak.get() == null);
    }

    public void threadsCanRaceWithClose() throws Exception {
        try (ExecutorService threads = Executors.newFixedThreadPool(2)) {
            for (int i = 0; i < 300; i++) {
                Tensor tensor = new Tensor(DT_FLOAT, new TensorShape(2, 3));
                Future<?> reader = threads.submit(() -> fails(IllegalStateException.class, "closed", () -> {
                    while (true) same(6L, tensor.NumElements() + 0 * tensor.shape().dims());
                }));
                threads.submit(tensor::close).get();
                reader.get();
            }
        }
    }

    public void manyThreadsShareAnObjectUntilItIsClosed() throws Exception {
        Tensor probe = new Tensor(1f), tensor = new Tensor(probe);
        CountDownLatch started = new CountDownLatch(150); // More than an owner has places for.
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<?>> readers = new ArrayList<>();
            for (int i = 0; i < 150; i++) {
                readers.add(threads.submit(() -> ended("closed", () -> {
                    same(1L, tensor.NumElements());
                    started.countDown();
                    started.await(); // Threads that only yield can keep the others from ever starting.
                    for (; ; Thread.yield()) same(1L, tensor.NumElements());
                })));
            }
            started.await();
            Thread.sleep(20);
            tensor.close();
            for (Future<?> reader : readers) reader.get();
        }
        eventually(probe::RefCountIsOne);
    }

    // Errors.

    public void errorsAreExceptions() {
        fails(IndexOutOfBoundsException.class, "index 5", () -> new TensorShape(2, 3).dim_size(5));
        fails(IllegalArgumentException.class, "device is not set", () -> new OpKernelContext(new OpKernelContext.Params()));
        fails(NullPointerException.class, "must not be null", () -> new Tensor(DT_FLOAT, (TensorShape) null));
        fails(NullPointerException.class, "is null", () -> new Tensor((Pointer) null).dims());
        StatusException missing = fails(StatusException.class, "g", () -> Samples.FunctionLibraryDefinition().RemoveFunction("g"));
        same(StatusCode.kInvalidArgument.value, missing.code());
        same(2, new TensorShape(2, 3).dims()); // The error does not linger.
    }

    public void aStatusThatIsAskedForIsAValue() {
        Scope scope = Scope.NewRootScope();
        fails(StatusException.class, "Inconsistent", () -> new Add(scope, new Input(new Tensor(1)), new Input(new Tensor(1f))));
        scope.UpdateStatus(new Status(StatusCode.kNotFound, "mine"));
        same("NOT_FOUND: mine", scope.status().toString().lines().findFirst().get());
        fails(StatusException.class, "", () -> scope.status().check());
    }

    // Callbacks.

    public void lambdasAreCallbacks() {
        AtomicLong sum = new AtomicLong();
        try (ThreadPool pool = new ThreadPool(Env.Default(), "pool", 2)) {
            pool.ParallelFor(1000, 100000, (first, last) -> {
                for (long i = first; i < last; i++) sum.addAndGet(i);
            });
        }
        same(499500L, sum.get());
    }

    public void whatACallbackThrowsComesOutOfAStatus() {
        IOException thrown = new IOException("mine");
        same(thrown, fails(IOException.class, "", () -> new OpDefPtrToStatusFn(def -> { throw thrown; }).call(new OpDef())));
        OpDefPtrToStatusFn refuses = new OpDefPtrToStatusFn(def -> new Status(StatusCode.kNotFound, "no"));
        same(StatusCode.kNotFound.value, fails(StatusException.class, "no", () -> refuses.call(new OpDef())).code());
        same(true, new OpDefPtrToStatusFn(def -> null).call(new OpDef()).ok());
    }

    public void whatACallbackThrowsComesOutOfTheRunningCall() {
        Error thrown = new Error("mine");
        same(thrown, fails(Error.class, "", () -> new Fn(() -> { throw thrown; }).call()));
        try (ThreadPool pool = new ThreadPool(Env.Default(), "pool", 2)) {
            same(thrown, fails(Error.class, "", () -> pool.ParallelFor(1000, 100000, (first, last) -> { throw thrown; })));
        }
    }

    public void anEndlessRecursionThroughCppIsAnError() {
        Fn[] function = new Fn[1];
        function[0] = new Fn(() -> function[0].call());
        fails(StackOverflowError.class, "nested too deeply", function[0]::call);
        new Fn(() -> {}).call();
    }

    public void aCallbacksArgumentsEndWithIt() {
        OpDef[] kept = new OpDef[1];
        OpDef def = new OpDef();
        new OpDefPtrToStatusFn(given -> {
            (kept[0] = given).set_name("changed");
            fails(IndexOutOfBoundsException.class, "", () -> given.attr(3));
            return null;
        }).call(def);
        same("changed", def.name().getString());
        ended("callback that has returned", kept[0]::name);
    }

    public void aLambdaLivesAsLongAsCppHasIt() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Fn.Lambda lambda = calls::incrementAndGet;
        WeakReference<Object> weak = new WeakReference<>(lambda);
        OpKernelContext.Params params = new OpKernelContext.Params().inc_num_deferred_ops_function(lambda);
        lambda = null;
        collect();
        params.inc_num_deferred_ops_function().call();
        same(1, calls.get());
        params.close();
        eventually(() -> weak.get() == null);
    }

    public void lambdasOverrideVirtualMethods() {
        List<Long> sizes = new ArrayList<>();
        AllocatorWrapperSubclass allocator = new AllocatorWrapperSubclass(cpu_allocator());
        allocator.on_AllocateRaw_uint64_uint64_AllocationAttributes_cref((alignment, size, attributes) -> {
            sizes.add(size);
            return cpu_allocator().AllocateRaw(alignment, size);
        });
        new Tensor(allocator, DT_FLOAT, new TensorShape(5)).close();
        same(List.of(20L), sizes);
    }

    public void anAsynchronousCallKeepsItsArguments() throws Exception {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        Rendezvous rendezvous = Samples.Rendezvous();
        String device = Samples.Device().name().getString();
        RendezvousInterface.ParsedKey key = new RendezvousInterface.ParsedKey();
        Rendezvous.ParseKey(Rendezvous.CreateKey(device, 1, device, "t", new FrameAndIter(0, 0)), key);
        rendezvous.RecvAsync(key, new RendezvousInterface.Args(), (status, sent, received, tensor, isDead) ->
                done.complete(status.ok() && !isDead && tensor.toFloatArray()[0] == 4));
        collect();
        rendezvous.Send(key, new RendezvousInterface.Args(), new Tensor(4f), false);
        same(true, done.get(60, TimeUnit.SECONDS));
    }

    // Java's own types.

    public void overloadsPickTheElementType() {
        List<Tensor> tensors = List.of(new Tensor(1), new Tensor(1L), new Tensor(1f), new Tensor(1d), new Tensor(true),
                new Tensor("s"), new Tensor((byte) 1), new Tensor(DT_HALF), Tensor.new_uint8((byte) 200));
        same(List.of(DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE, DT_BOOL, DT_STRING, DT_INT8, DT_HALF, DT_UINT8),
                tensors.stream().map(Tensor::dtype).toList());
        same("200", tensors.getLast().SummarizeValue(1).getString());
    }

    public void numbersKeepTheirBits() {
        AttrValue value = new AttrValue();
        value.set_f(-1.5f);
        same(-1.5f, value.f());
        value.set_i(Long.MIN_VALUE);
        same(Long.MIN_VALUE, value.i());
        TensorProto proto = new TensorProto();
        proto.add_uint32_val(-1);
        proto.add_double_val(0.1);
        same(true, proto.toString().contains("uint32_val: 4294967295"));
        same(List.of(0.1), proto.double_val());
        same(-1, proto.uint32_val(0));
        for (int bits : new int[] {0x80000000, 0x00000001, 0xFF800000, 0x7FC01234}) { // -0, the least, -infinity, a NaN.
            value.set_f(Float.intBitsToFloat(bits));
            same(bits, Float.floatToRawIntBits(value.f()));
        }
    }

    public void stringsLoseNothing() {
        List<String> texts = List.of("", "a\0b", "\u00e9\ud83d\ude00", "\udcff\ufffd", "x".repeat(100000));
        same(texts, new StringVector(texts));
        AttrValue value = new AttrValue();
        value.set_s(new BytePointer(new byte[] {-1, 0, 1}));
        same(new byte[] {-1, 0, 1}, value.s().getStringBytes());
        AttrValue parsed = new AttrValue();
        same(true, parsed.ParseFromString(value.SerializeAsString()));
        same("\udcff\0\1", parsed.s().getString());
        value.set_s(new BytePointer(""));
        same("", value.s().getString());
        fails(IllegalArgumentException.class, "NUL", () -> OpenSavedModel("a\0b"));
    }

    public void containersAreCollections() {
        LongVector numbers = new LongVector(List.of(3L, 1L, 2L));
        Collections.sort(numbers);
        numbers.removeIf(number -> number == 2);
        same(List.of(1L, 3L), numbers);
        TensorVector tensors = new TensorVector(List.of(new Tensor(1), new Tensor(2), new Tensor(3)));
        Collections.reverse(tensors);
        same(List.of(3, 2, 1), tensors.stream().map(tensor -> tensor.toIntArray()[0]).toList());
        fails(IndexOutOfBoundsException.class, "", () -> tensors.get(3));

        Map<String, AttrValue> attributes = new NodeDef().mutable_attr();
        same(null, attributes.get("n"));
        ((StringAttrValueMap) attributes).setdefault("n").set_i(4);
        attributes.put("m", attributes.get("n"));
        same(Set.of("m", "n"), attributes.keySet());
        same(4L, attributes.remove("n").i());
        same(List.of(4L), attributes.values().stream().map(AttrValue::i).toList());
        same(Set.of("a", "b"), new StringSet(Set.of("a", "b")));
    }

    public void listsInsertAnywhereAndEntriesCanBeSet() {
        TensorVector tensors = new TensorVector(List.of(new Tensor(1), new Tensor(2), new Tensor(3)));
        tensors.add(0, tensors.get(2));
        tensors.addAll(2, new ArrayList<>(tensors.subList(0, 2)));
        same(List.of(3, 1, 3, 1, 2, 3), tensors.stream().map(tensor -> tensor.toIntArray()[0]).toList());
        fails(IndexOutOfBoundsException.class, "", () -> tensors.add(7, new Tensor(0)));
        NodeDef node = twoNodes().mutable_node(0);
        node.mutable_attr().replaceAll((key, value) -> Samples.parsed(new AttrValue(), "i: " + (value.i() + 1)));
        same(4L, node.attr().get("n").i());
    }

    public void outArgumentsAreFilled() {
        AttrSlice slice = new AttrSlice(twoNodes().node(0));
        long[] number = {0};
        GetNodeAttr(slice, "n", number);
        same(3L, number[0]);
        fails(IndexOutOfBoundsException.class, "too short", () -> GetNodeAttr(slice, "n", new long[0]));
        fails(IndexOutOfBoundsException.class, "beyond", () -> TensorShapeFromArray(new LongPointer(2), 3));
        fails(IndexOutOfBoundsException.class, "fewer than", () -> TF_NewBufferFromString(new BytePointer("a"), -1)); // A size_t.
        same(6L, TensorShapeFromArray(new long[] {2, 3}).num_elements());

        PointerPointer<OpKernel> slot = new PointerPointer<>(1);
        CreateOpKernel(Samples.DeviceType(), Samples.Device(), cpu_allocator(), null, Samples.NodeDef(), 0, slot);
        same("Neg", slot.get(OpKernel.class).type_string().getString());
    }

    public void arraysHavePositions() {
        OpKernelContext.Params params = new OpKernelContext.Params(3);
        params.position(2).step_id(7);
        same(List.of(0L, 7L), List.of(params.position(0).step_id(), params.getPointer(2).step_id()));
        fails(IndexOutOfBoundsException.class, "position 3", () -> params.position(3).step_id());
        fails(IndexOutOfBoundsException.class, "", () -> new Stage.Attrs().getPointer(1).capacity_());
        IntPointer numbers = new IntPointer(4, 5, 6);
        same(6, numbers.position(1).get(1));
        fails(IndexOutOfBoundsException.class, "", () -> numbers.capacity(9).get(2));
        same(8, numbers.capacity(3).asByteBuffer().capacity());
    }

    public void castsGoThroughCpp() {
        DeviceBase base = new OpKernelContext.Params().device(Samples.Device()).device();
        same("CPU", new Device(base).device_type().getString());
        fails(ClassCastException.class, "is not a", () -> new Device(new Tensor(1)));
        fails(ClassCastException.class, "is not a", () -> new GraphDef((Message) new NodeDef()));
        same(1L, Samples.Rendezvous().asWeakRefCounted().RefCount());
    }

    // Tensors.

    public void aSegmentSharesAndKeepsATensorsMemory() throws Exception {
        Tensor tensor = Tensor.create(new float[] {1, 2, 3}, 3);
        MemorySegment segment = tensor.asSegment();
        segment.setAtIndex(JAVA_FLOAT, 1, 9);
        same(new float[] {1, 9, 3}, tensor.toFloatArray());
        tensor.close();
        collect();
        same(new float[] {1, 9, 3}, segment.toArray(JAVA_FLOAT));
        same(0, Tensor.create(new float[0], 0, 2).toFloatArray().length);
        fails(UnsupportedOperationException.class, "not plain bytes", new Tensor("s")::asSegment);
        fails(IllegalArgumentException.class, "does not fit", () -> Tensor.create(new float[3], 2));
    }

    public void aTensorSharesAndKeepsASegment() throws Exception {
        MemorySegment segment = Arena.ofAuto().allocate(8, 64);
        Tensor tensor = new Tensor(Tensor.wrap(DT_FLOAT, segment, 2));
        segment.setAtIndex(JAVA_FLOAT, 1, 9);
        same(true, Tensor.wrap(DT_FLOAT, segment.asReadOnly(), 2).asSegment().isReadOnly());
        segment = null;
        collect();
        same(new float[] {0, 9}, tensor.toFloatArray());
        fails(IllegalArgumentException.class, "too small", () -> Tensor.wrap(DT_FLOAT, Arena.ofAuto().allocate(4, 64), 2));
        fails(IllegalArgumentException.class, "Java heap", () -> Tensor.wrap(DT_FLOAT, MemorySegment.ofArray(new float[2]), 2));
    }

    public void aTensorWrapsOnlyMemoryThatItCanKeep() throws Exception {
        try (Arena confined = Arena.ofConfined(); Arena shared = Arena.ofShared()) {
            for (Arena arena : List.of(confined, shared)) {
                fails(IllegalArgumentException.class, "Arena.ofAuto()", () -> Tensor.wrap(DT_FLOAT, arena.allocate(8, 64), 2));
            }
        }
        same(0L, Tensor.wrap(DT_FLOAT, MemorySegment.NULL, 0).NumElements());
        MemorySegment direct = MemorySegment.ofBuffer(java.nio.ByteBuffer.allocateDirect(128).alignedSlice(64));
        direct.set(JAVA_FLOAT, 0, 7);
        Rendezvous rendezvous = Samples.Rendezvous();
        String device = Samples.Device().name().getString();
        RendezvousInterface.ParsedKey key = new RendezvousInterface.ParsedKey();
        Rendezvous.ParseKey(Rendezvous.CreateKey(device, 1, device, "kept", new FrameAndIter(0, 0)), key);
        rendezvous.Send(key, new RendezvousInterface.Args(), Tensor.wrap(DT_FLOAT, direct, 1), false);
        direct = null;
        collect();
        Tensor received = new Tensor();
        rendezvous.Recv(key, new RendezvousInterface.Args(), received, new BoolPointer(1L));
        same(new float[] {7}, received.toFloatArray());
    }

    public void aTensorMayBeSmallerThanItsMemory() {
        MemorySegment memory = Arena.ofAuto().allocate(1 << 20, 64);
        memory.set(JAVA_FLOAT, 0, 7);
        Tensor wrapped = Tensor.wrap(DT_FLOAT, memory, 1);
        same(4L, wrapped.TotalBytes());
        Tensor start = new Tensor(DT_FLOAT, new TensorShape(1), TensorCApi.Buffer(Tensor.wrap(DT_FLOAT, memory, 1 << 18)));
        same(new float[] {7}, start.toFloatArray());

        Session session = NewSession(new SessionOptions());
        session.Create(Samples.parsed(new GraphDef(), """
                node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
                node { name: 'put' op: 'Stage' input: 'x' attr { key: 'dtypes' value { list { type: DT_FLOAT } } }
                       attr { key: 'shared_name' value { s: 'q' } } }
                node { name: 'take' op: 'Unstage' attr { key: 'dtypes' value { list { type: DT_FLOAT } } }
                       attr { key: 'shared_name' value { s: 'q' } } }"""));
        for (Tensor tensor : List.of(wrapped, start)) { // The session copies what it keeps.
            session.Run(List.of(new StringTensorPair("x", tensor)), List.of(), List.of("put"), null);
            TensorVector taken = new TensorVector();
            session.Run(List.of(), List.of("take"), List.of(), taken);
            same(new float[] {7}, taken.get(0).toFloatArray());
        }
    }

    public void aPointerEndsWithItsArena() {
        Pointer pointer;
        MemorySegment shared;
        try (Arena arena = Arena.ofConfined()) {
            shared = (pointer = new Pointer(arena.allocate(8))).asSegment();
            BytePointer text = new BytePointer(arena.allocateFrom("c")).limit(1);
            same("c", new Tensor(text).SummarizeValue(1).getString());
            fails(IllegalArgumentException.class, "Arena.ofAuto()", () -> Stage.Container(text)); // It stores its argument.
            fails(IllegalArgumentException.class, "Arena.ofAuto()", () -> new PointerPointer<>(1).put(0, text));
        }
        ended("Arena that was closed", pointer::zero);
        ended("", () -> shared.get(JAVA_FLOAT, 0));
    }

    public void aTensorsDataIsSharedAndHasBounds() {
        Tensor tensor = Tensor.create(new float[] {1, 2}, 2);
        tensor.tensor_data().asByteBuffer().asFloatBuffer().put(5);
        FloatPointer data = new FloatPointer(tensor.data()).put(1, 6f);
        same(new float[] {5, 6}, tensor.toFloatArray());
        fails(IndexOutOfBoundsException.class, "beyond", () -> data.get(2));
        same(8, tensor.tensor_data().getStringBytes().length);
        same(0, new Tensor().tensor_data().getStringBytes().length);
        Tensor fixed = Tensor.wrap(DT_FLOAT, Arena.ofAuto().allocate(8, 64).asReadOnly(), 2);
        fails(UnsupportedOperationException.class, "const", () -> fixed.tensor_data().zero());
    }

    public void forgottenTensorsDoNotFillTheMemory() {
        Tensor probe = new Tensor(1f);
        new Tensor(probe);
        // The heap stays nearly empty, so only tfraw can have started the collector.
        for (int i = 0; !probe.RefCountIsOne(); i++) {
            if (i == 150) throw new AssertionError("2.5 GB were never collected");
            new Tensor(DT_INT8, new TensorShape(16 << 20));
            java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
        }
    }
}
