import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Runs J48 once for each line of a file of jobs, all in one JVM.
 *
 * <p>A line holds a table's name, a name for the results, and J48's options, with tabs between.
 * It learns from TABLE.arff, and writes RESULTS.tree and the probabilities for TABLE.ask.arff.
 */
public class RunJ48 {
    public static void main(String[] args) throws Exception {
        for (String job : Files.readAllLines(Path.of(args[0]))) {
            String[] fields = job.split("\t", -1);
            J48 tree = new J48();
            tree.setOptions(Utils.splitOptions(fields[2]));
            tree.buildClassifier(read(fields[0] + ".arff"));
            Files.writeString(Path.of(fields[1] + ".tree"), tree.toString());

            Instances asked = read(fields[0] + ".ask.arff");
            StringBuilder rates = new StringBuilder();
            for (int row = 0; row < asked.numInstances(); row++) {
                for (double rate : tree.distributionForInstance(asked.instance(row))) {
                    rates.append(rate).append(' ');
                }
                rates.append('\n');
            }
            Files.writeString(Path.of(fields[1] + ".rates"), rates);
        }
    }

    private static Instances read(String file) throws Exception {
        try (BufferedReader reader = Files.newBufferedReader(Path.of(file))) {
            Instances table = new Instances(reader);
            table.setClassIndex(table.numAttributes() - 1);
            return table;
        }
    }
}
