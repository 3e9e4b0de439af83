"""Has the workers score and judge the rows of files."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from hornbeam.cluster.files import pieces_of, portable, say_once
from hornbeam.cluster.session import Cluster, Remote
from hornbeam.data.table import warn_of_unseen
from hornbeam.errors import DataError
from hornbeam.evaluate import predictions
from hornbeam.evaluate.labelled import tally_file
from hornbeam.evaluate.predictions import Reasons
from hornbeam.evaluate.scores import Evaluation, evaluation
from hornbeam.evaluate.tally import Tally, merge
from hornbeam.model.base import Model
from hornbeam.read.options import Reading
from hornbeam.read.pieces import Piece

_TASKS_AHEAD = 2  # for each thread of the cluster


class _Answers(NamedTuple):
    header: str
    texts: list[str]  # a batch of rows each
    n_texts: int
    unseen: Counter[str]
    notices: Counter[str]


def predict_files(
    cluster: Cluster,
    model: Model,
    files: Sequence[Piece],
    reading: Reading,
    *,
    proba: bool,
    reasons: Callable[[Model], Reasons] | None,
) -> Iterator[str]:
    """CSV, in the order of the rows. The client holds one batch of it at a time."""
    shared, header = cluster.share(model), ""
    unseen, notices = Counter[str](), Counter[str]()

    def start(piece: Piece) -> tuple[Remote[_Answers], Remote[_Answers]]:
        whole = cluster.submit(
            _answer, shared, piece=piece, reading=portable(reading), proba=proba, reasons=reasons
        )
        return whole, cluster.submit(_beginning, whole)

    tasks = map(start, chain.from_iterable(pieces_of(cluster, files)))
    window = deque(islice(tasks, _TASKS_AHEAD * cluster.n_threads))
    while window:
        whole, beginning = window.popleft()
        found = cluster.fetch([beginning])[0]
        rest = [cluster.submit(_text, whole, at=at) for at in range(1, found.n_texts)]
        window.extend(islice(tasks, 1))
        unseen, notices = unseen + found.unseen, notices + found.notices
        if not header:
            yield (header := found.header)
        yield from chain(found.texts, (cluster.fetch([text])[0] for text in rest))
    if not header:
        raise DataError("the table has no rows.")
    say_once(notices, reading.notify)
    warn_of_unseen(unseen)


def evaluate_files(
    cluster: Cluster, model: Model, files: Sequence[Piece], reading: Reading, weight: str | None
) -> Evaluation:
    shared = cluster.share(model)
    tasks = [
        cluster.submit(_judge, shared, piece=piece, reading=portable(reading), weight=weight)
        for piece in chain.from_iterable(pieces_of(cluster, files))
    ]
    found, notices = cluster.reduce(_merged, tasks)
    say_once(notices, reading.notify)
    return evaluation(model, found)


def _answer(
    model: Model,
    piece: Piece,
    reading: Reading,
    proba: bool,
    reasons: Callable[[Model], Reasons] | None,
) -> _Answers:
    notices: list[str] = []
    header, texts, unseen, why = "", [], Counter[str](), reasons(model) if reasons else None
    with piece.blamed():
        for rows in predictions.model_batches(
            model, piece, replace(reading, notify=notices.append)
        ):
            table = predictions.encode_batch(model, rows, unseen)
            answers = predictions.answer_table(model, table, proba=proba, n_jobs=1, reasons=why)
            header = answers.head(0).write_csv()
            texts.append(answers.write_csv(include_header=False))
    return _Answers(header, texts, len(texts), unseen, Counter(notices))


def _beginning(answers: _Answers) -> _Answers:
    return answers._replace(texts=answers.texts[:1])


def _text(answers: _Answers, at: int) -> str:
    return answers.texts[at]


def _judge(
    model: Model, piece: Piece, reading: Reading, weight: str | None
) -> tuple[Tally, Counter[str]]:
    notices: list[str] = []
    with piece.blamed():
        found = tally_file(model, piece, replace(reading, notify=notices.append), weight, 1)
    return found, Counter(notices)


def _merged(parts: list[tuple[Tally, Counter[str]]]) -> tuple[Tally, Counter[str]]:
    return merge([found for found, _ in parts]), sum((said for _, said in parts), Counter[str]())
