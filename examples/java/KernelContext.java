// Runs MatMul as TensorFlow's executor does: a kernel, a hand-filled `Params`, and a context.

import static tfraw.DataType.DT_FLOAT;
import static tfraw.tensorflow.CreateOpKernel;
import static tfraw.tensorflow.cpu_allocator;

import java.util.Arrays;
import java.util.List;
import tfraw.*;

public class KernelContext {
    public static void main(String[] args) {
        try (Device device = DeviceFactory.NewDevice("CPU", new SessionOptions(), "/job:localhost/replica:0/task:0");
                OpKernel kernel = new OpKernel((Pointer) null)) {
            NodeDef node = new NodeDef();
            new NodeDefBuilder("product", "MatMul").Input("a", 0, DT_FLOAT).Input("b", 0, DT_FLOAT).Finalize(node);
            CreateOpKernel(new DeviceType("CPU"), device, cpu_allocator(), null, node, 0, kernel); // Fills in `kernel`.

            Tensor a = Tensor.create(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
            Tensor b = Tensor.create(new float[] {1, 0, 0, 1, 2, 2}, 3, 2);

            // Params stores only pointers. tfraw keeps each of these temporaries alive for as long as it does.
            OpKernelContext.Params params = new OpKernelContext.Params()
                    .step_id(7)
                    .device(device)
                    .op_kernel(kernel)
                    .inputs(List.of(new TensorValue(a), new TensorValue(b)))
                    .output_attr_array(AllocatorAttributes.array(1));
            try (params; OpKernelContext context = new OpKernelContext(params)) {
                device.Compute(kernel, context);
                context.status().check();
                float[] product = context.mutable_output(0).toFloatArray();
                System.out.println("step " + context.step_id() + ": " + Arrays.toString(product));
            }
        }
    }
}
