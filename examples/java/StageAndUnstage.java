// Puts tensors into a staging area, and takes them out again in order.

import static tfraw.tensorflow.NewSession;

import java.util.Arrays;
import java.util.List;
import tfraw.*;

public class StageAndUnstage {
    public static void main(String[] args) {
        GraphDef graph = new GraphDef();
        try (Scope scope = Scope.NewRootScope()) {
            Placeholder value = new Placeholder(scope.WithOpName("value"), DataType.DT_INT32);

            // Attrs stores only views of its strings. Each builder returns a copy, which keeps them alive.
            Stage.Attrs attrs = Stage.Capacity(2).SharedName("queue");
            new Stage(scope.WithOpName("put"), new InputList(List.of(value.asOutput())), attrs);
            new Unstage(scope.WithOpName("take"), List.of(DataType.DT_INT32), Unstage.Capacity(2).SharedName("queue"));
            scope.ToGraphDef(graph); // A Status that failed is thrown.
        }

        try (graph; Session session = NewSession(new SessionOptions()); TensorVector taken = new TensorVector()) {
            session.Create(graph);
            for (int first : new int[] {10, 20}) {
                try (Tensor tensor = Tensor.create(new int[] {first, first + 1}, 2)) {
                    session.Run(List.of(new StringTensorPair("value", tensor)), List.of(), List.of("put"), null);
                }
            }
            for (int i = 0; i < 2; i++) {
                session.Run(List.of(), List.of("take"), List.of(), taken);
                System.out.println(Arrays.toString(taken.get(0).toIntArray()));
            }
        }
    }
}
