"""Time the work of `hornbeam predict`, from file to text, without the start of the process."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.estimators import Learner
from benchmarks.timing import REPEATS, THREADS, Measurement
from hornbeam.evaluate.predictions import predictions_csv
from hornbeam.present.regions import Regions
from hornbeam.present.summaries import Summariser
from hornbeam.read.options import Reading


def time_file(learner: Learner, *, reasons: bool) -> Measurement:
    """Each run words its reasons afresh, as the command does."""
    table = learner.table()
    if learner.fitted is None:
        learner.fitted = learner.fit(table)
    model, seconds = learner.fitted.model_, []
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        table.X.to_csv(path, index=False)
        for _ in range(1 + REPEATS):
            start = process_time()
            why = Summariser(Regions(model)) if reasons else None
            list(predictions_csv(model, path, Reading(), proba=False, n_jobs=THREADS, reasons=why))
            seconds.append(process_time() - start)
    return Measurement(min(seconds), f"{model.n_conditions:,} conditions")
