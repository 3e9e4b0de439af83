import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import weka.classifiers.Classifier;
import weka.classifiers.rules.JRip;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.Version;

/**
 * Prints the best time of a fit of J48 or JRip, and the model's leaves or rules.
 *
 * <p>Arguments: J48|JRip TABLE.arff WARM_UP_ROWS REPEATS LONG_SECONDS, or "versions".
 */
public class FitWeka {
    /** One fit is too short for the JIT compiler to finish its work. */
    private static final double WARM_UP_SECONDS = 3;

    public static void main(String[] args) throws Exception {
        if (args[0].equals("versions")) {
            System.out.println("Java " + System.getProperty("java.version"));
            System.out.println("Weka " + Version.VERSION);
            return;
        }
        Instances data;
        try (BufferedReader reader = Files.newBufferedReader(Path.of(args[1]))) {
            data = new Instances(reader);
        }
        data.setClassIndex(data.numAttributes() - 1);
        int warmUpRows = Math.min(Integer.parseInt(args[2]), data.numInstances());
        int repeats = Integer.parseInt(args[3]);
        double longSeconds = Double.parseDouble(args[4]);

        Instances slice = new Instances(data, 0, warmUpRows);
        for (double spent = 0; spent < WARM_UP_SECONDS; ) {
            spent += timeFit(make(args[0]), slice);
        }

        double best = Double.POSITIVE_INFINITY;
        int size = 0;
        for (int run = 0; run < repeats; run++) {
            Classifier model = make(args[0]);
            System.gc();
            best = Math.min(best, timeFit(model, data));
            size = sizeOf(model);
            if (best > longSeconds) {
                break;
            }
        }
        System.out.println(best + " " + size);
    }

    private static Classifier make(String name) {
        return name.equals("JRip") ? new JRip() : new J48();
    }

    private static int sizeOf(Classifier model) {
        if (model instanceof JRip) {
            return ((JRip) model).getRuleset().size() - 1; // The last is the default.
        }
        return (int) ((J48) model).measureNumLeaves();
    }

    private static double timeFit(Classifier model, Instances data) throws Exception {
        long start = System.nanoTime();
        model.buildClassifier(data);
        return (System.nanoTime() - start) / 1e9;
    }
}
