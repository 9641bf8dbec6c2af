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
            String[] feeds = {args[2]}, fetches = {args[3]};
            Tensor x = new Tensor(DataType.DT_FLOAT, new TensorShape(2, 2));
            MemorySegment input = x.asSegment(arena); // The same memory, until the arena is closed.
            for (int i = 0; i < 4; i++) input.setAtIndex(JAVA_FLOAT, i, i + 1);

            try (x; TensorVector fetched = RunSignature(model, args[1], feeds, new Tensor[] {x}, fetches)) {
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
