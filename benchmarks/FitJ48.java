import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.Version;

/**
 * Prints the best time of J48's fit, and the leaves of its tree.
 *
 * <p>Arguments: TABLE.arff WARM_UP_ROWS REPEATS LONG_SECONDS, or "versions".
 */
public class FitJ48 {
    /** One fit is too short for the JIT compiler to finish its work. */
    private static final double WARM_UP_SECONDS = 3;

    public static void main(String[] args) throws Exception {
        if (args[0].equals("versions")) {
            System.out.println("Java " + System.getProperty("java.version"));
            System.out.println("Weka " + Version.VERSION);
            return;
        }
        Instances data;
        try (BufferedReader reader = Files.newBufferedReader(Path.of(args[0]))) {
            data = new Instances(reader);
        }
        data.setClassIndex(data.numAttributes() - 1);
        int warmUpRows = Math.min(Integer.parseInt(args[1]), data.numInstances());
        int repeats = Integer.parseInt(args[2]);
        double longSeconds = Double.parseDouble(args[3]);

        Instances slice = new Instances(data, 0, warmUpRows);
        for (double spent = 0; spent < WARM_UP_SECONDS; ) {
            spent += timeFit(new J48(), slice);
        }

        double best = Double.POSITIVE_INFINITY;
        int leaves = 0;
        for (int run = 0; run < repeats; run++) {
            J48 tree = new J48();
            System.gc();
            best = Math.min(best, timeFit(tree, data));
            leaves = (int) tree.measureNumLeaves();
            if (best > longSeconds) {
                break;
            }
        }
        System.out.println(best + " " + leaves);
    }

    private static double timeFit(J48 tree, Instances data) throws Exception {
        long start = System.nanoTime();
        tree.buildClassifier(data);
        return (System.nanoTime() - start) / 1e9;
    }
}
