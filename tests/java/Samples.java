import static tfraw.DataType.DT_FLOAT;
import static tfraw.tensorflow.*;

import java.util.List;
import java.util.concurrent.Callable;
import tfraw.*;

/** An object of each class that the reference listings name. */
class Samples {
    static final String JOB = "/job:a/replica:0/task:0";
    static final DynamicDeviceMgr DEVICES = new DynamicDeviceMgr(DeviceFactory.NewDevice("CPU", new SessionOptions(), JOB));
    static final ProcessFunctionLibraryRuntime RUNTIMES = new ProcessFunctionLibraryRuntime(
            DEVICES, Env.Default(), null, 0, FunctionLibraryDefinition(), new OptimizerOptions());

    static void report(String signature, Callable<Object> call) {
        String outcome;
        try {
            Object result = call.call();
            boolean isValue = !(result instanceof Pointer) || result instanceof BytePointer || result instanceof List;
            outcome = isValue ? "" + result : result instanceof Status status ? "" + status.code() : result.getClass().getSimpleName();
        } catch (Exception failure) {
            outcome = "throws " + failure;
        }
        System.out.println(signature + "\t" + outcome.replace('\n', ' '));
    }

    static String readBack(boolean isFluent, Object written, Object read) {
        boolean isSame = switch (written) {
            case null -> read == null;
            case BytePointer text -> text.getString().equals(read.toString());
            case List<?> list -> list.size() == ((List<?>) read).size();
            case FrameAndIter frame -> frame.equals((FrameAndIter) read);
            default -> written.equals(read);
        };
        return isFluent && isSame ? "reads back" : "wrote " + written + " and read " + read;
    }

    static <P extends Pointer> P parsed(P message, String text) {
        ParseTextFormat(text, (Message) message);
        return message;
    }

    /** For a field that only stores the address. */
    static <P extends Pointer> P somewhere(Class<P> cls) { return new BytePointer(4096).getPointer(cls); }

    static NodeDef NodeDef() {
        NodeDef node = new NodeDef();
        new NodeDefBuilder("node", "Neg").Input("x", 0, DT_FLOAT).Finalize(node);
        return node;
    }

    static OpDef OpDef() {
        OpDef def = new OpDef((Pointer) null);
        OpRegistry.Global().LookUpOpDef("Neg", def);
        return def;
    }

    static OpKernel OpKernel() {
        OpKernel kernel = new OpKernel((Pointer) null);
        CreateOpKernel(DeviceType(), Device(), cpu_allocator(), null, NodeDef(), 0, kernel);
        return kernel;
    }

    static OpKernelContext OpKernelContext() {
        return new OpKernelContext(new OpKernelContext.Params().device(Device()).op_kernel(OpKernel()).inputs(TensorValueVector()));
    }

    static KernelAndDeviceOp KernelAndDeviceOp() {
        KernelAndDeviceOp op = new KernelAndDeviceOp(null, false, FunctionLibraryRuntime(), null, null, Device());
        op.Init(NodeDef(), null);
        return op;
    }

    static FunctionDef function(String name) { return parsed(new FunctionDef(), "signature { name: '" + name + "' }"); }

    static FunctionLibraryDefinition FunctionLibraryDefinition() {
        String text = "function { signature { name: 'f' } } gradient { function_name: 'f' gradient_func: 'df' }";
        return new FunctionLibraryDefinition(OpRegistry.Global(), parsed(new FunctionDefLibrary(), text));
    }

    static Allocator Allocator() { return cpu_allocator(); }
    static AllocationAttributes AllocationAttributes() { return new AllocationAttributes(); }
    static AllocatorAttributes AllocatorAttributes() { return new AllocatorAttributes(); }
    static AllocatorAttributesVector AllocatorAttributesVector() { return new AllocatorAttributesVector(List.of(AllocatorAttributes())); }
    static AllocatorWrapper AllocatorWrapper() { return new AllocatorWrapper(cpu_allocator()); }
    static CallFrameInterface CallFrameInterface() { return somewhere(CallFrameInterface.class); }
    static CancellationManager CancellationManager() { return new CancellationManager(); }
    static CollectiveExecutor CollectiveExecutor() { return somewhere(CollectiveExecutor.class); }
    static CollectiveExecutor.Handle CollectiveExecutor_Handle() { return null; }
    static DataTypeVector DataTypeVector() { return new DataTypeVector(List.of(DT_FLOAT)); }
    static Device Device() { return DEVICES.HostCPU(); }
    static DeviceBase DeviceBase() { return Device(); }
    static DeviceContext DeviceContext() { return new DeviceContext(); }
    static DeviceType DeviceType() { return new DeviceType("CPU"); }
    static FrameAndIter FrameAndIter() { return new FrameAndIter(3, 4); }
    static FunctionDef FunctionDef() { return function("f"); }
    static FunctionDefLibrary FunctionDefLibrary() { return FunctionLibraryDefinition().ToProto(); }
    static FunctionLibraryRuntime FunctionLibraryRuntime() { return RUNTIMES.GetFLR(Device().name()); }
    static GradientDef GradientDef() { return parsed(new GradientDef(), "function_name: 'f' gradient_func: 'df'"); }
    static GraphCollector GraphCollector() { return new GraphCollector(); }
    static GraphDef GraphDef() { return new GraphDef(); }
    static InputList InputList() { return new InputList(new InputVector(List.of(new Input(Tensor())))); }
    static OpKernelContext.Params OpKernelContext_Params() { return new OpKernelContext.Params().device(Device()); }
    static OpRegistryInterface OpRegistryInterface() { return OpRegistry.Global(); }
    static PerOpGpuDevice PerOpGpuDevice() { return null; } // A CPU wheel cannot make one.
    static Rendezvous Rendezvous() { return new RefCountedIntraProcessRendezvous(DEVICES); }
    static ResourceMgr ResourceMgr() { return new ResourceMgr(); }
    static Scope Scope() { return Scope.NewRootScope(); }
    static ScopedStepContainer ScopedStepContainer() { return new ScopedStepContainer(1, name -> {}); }
    static SessionMetadata SessionMetadata() { return new SessionMetadata(); }
    static SessionState SessionState() { return new SessionState(); }
    static Stage.Attrs Stage_Attrs() { return new Stage.Attrs(); }
    static Status Status() { return new Status(); }
    static StepStatsCollectorInterface StepStatsCollectorInterface() { return new StepStatsCollector(new StepStats()); }
    static StringAttrPairVector StringAttrPairVector() { return new StringAttrPairVector(); }
    static Tensor Tensor() { return new Tensor(2f); }
    static TensorProto TensorProto() { return parsed(new TensorProto(), "dtype: DT_FLOAT float_val: 1"); }
    static TensorShape TensorShape() { return new TensorShape(2, 3); }
    static TensorSliceReaderCacheWrapper TensorSliceReaderCacheWrapper() { return new TensorSliceReaderCacheWrapper(); }
    static TensorStore TensorStore() { return new TensorStore(); }
    static TensorValueVector TensorValueVector() { return new TensorValueVector(List.of(new TensorValue(Tensor()))); }
    static TensorVector TensorVector() { return new TensorVector(); }
    static TrackingAllocator TrackingAllocator() { return new TrackingAllocator(cpu_allocator(), false); }
    static WrappedAllocator WrappedAllocator() { return new WrappedAllocator(cpu_allocator(), null); }
}
