// Runs a SavedModel's signature on a 2 x 2 matrix. Usage: ServeSavedModel FOLDER SIGNATURE INPUT OUTPUT

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static tfraw.tensorflow.OpenSavedModel;
import static tfraw.tensorflow.RunSignature;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import tfraw.*;

public class ServeSavedModel {
    public static void main(String[] args) {
        if (args.length != 4) fail("usage: ServeSavedModel FOLDER SIGNATURE INPUT OUTPUT");
        try (SavedModelBundle model = OpenSavedModel(args[0]); Arena arena = Arena.ofConfined()) {
            // The tensor and the segment are the same memory, in both directions.
            MemorySegment input = arena.allocate(4 * Float.BYTES, 64);
            for (int i = 0; i < 4; i++) input.setAtIndex(JAVA_FLOAT, i, i + 1);

            String[] feeds = {args[2]}, fetches = {args[3]};
            try (Tensor x = Tensor.wrap(DataType.DT_FLOAT, input, 2, 2);
                    TensorVector fetched = RunSignature(model, args[1], feeds, new Tensor[] {x}, fetches)) {
                MemorySegment output = fetched.get(0).asSegment(arena);
                System.out.println(Arrays.toString(output.toArray(JAVA_FLOAT)));
            }
        } catch (StatusException | IllegalArgumentException | java.util.NoSuchElementException failure) {
            fail(failure.getMessage());
        }
    }

    private static void fail(String message) {
        System.err.println(message);
        System.exit(1);
    }
}
