package tfraw;

import java.nio.file.*;
import java.util.List;

/** Does for each plan in a file what its first call would, and prints how many there were. */
public class Linking {
    public static void main(String[] args) throws Exception {
        List<String> plans = Files.readAllLines(Path.of(args[0]));
        for (String plan : plans) {
            Routine routine = new Routine(plan);
            routine.result.type();
            for (Slot input : routine.inputs) input.type();
        }
        System.out.println(plans.size());
    }
}
