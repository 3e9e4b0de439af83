"""Learning on a real cluster of worker processes."""

import os
import signal
import subprocess
import sys
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from test_cluster_exact import rule_table

import hornbeam
from hornbeam.cluster import growing, session
from hornbeam.cluster.bundles import bundle_up
from hornbeam.errors import ClusterError, DataError, OptionError


@pytest.fixture(autouse=True)
def _little_room():
    with dask.config.set({"hornbeam.task-memory": "1 MB"}):  # about 3,800 rows
        yield


@pytest.fixture(scope="module")
def table():
    X, y = rule_table(12_000, 0)
    X = X.assign(a=X.a.mask(X.index % 9 == 0), y=np.where(y, "yes", "no"), w=X.index % 4 / 3)
    return X.sort_values(["y", "e"], ignore_index=True)


def local_fit(estimator, table):
    return estimator.fit(table.drop(columns=["y", "w"]), table.y, table.w).model_


def after_first_split(monkeypatch, action):
    descend, actions = growing.Growth._descend, [action]

    def interrupted(*arguments):
        descend(*arguments)
        while actions:
            actions.pop()()

    monkeypatch.setattr(growing.Growth, "_descend", interrupted)


@pytest.mark.parametrize(
    "estimator",
    [
        hornbeam.CARTClassifier(cv=2, max_depth=5, class_weight="balanced"),
        hornbeam.C45Classifier(subtree_raising=False),
        hornbeam.ID3Classifier(max_depth=4),
        hornbeam.FindS(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_model_is_that_of_one_machine(client, table, estimator):
    wanted, frame = local_fit(estimator, table), dd.from_pandas(table, 7)
    assert estimator.fit(frame.drop(columns=["y", "w"]), frame.y, frame.w).model_ == wanted
    assert estimator.classes_.tolist() == ["no", "yes"]


def test_bct_and_raising_run_on_workers(client, table):
    for estimator in (hornbeam.BCTClassifier(), hornbeam.C45Classifier()):
        wanted = local_fit(estimator, table)
        found = estimator.fit(dd.from_pandas(table, 3), "y", "w").model_
        assert (found.totals[0] == wanted.totals[0]).all()
        assert (found.predict(table) == wanted.predict(table)).mean() > 0.97


def test_a_table_that_fits_a_task_is_learnt_there_whole(client, table):
    small, tree = table[::9], hornbeam.C45Classifier()
    assert local_fit(tree, small) == tree.fit(dd.from_pandas(small, 5), "y", "w").model_


def test_without_a_client_nothing_listens_or_connects(table):
    tree, before = hornbeam.CARTClassifier(max_depth=3), psutil.Process().net_connections()
    assert local_fit(tree, table) == tree.fit(dd.from_pandas(table, 5), "y", "w").model_
    assert {each.laddr for each in psutil.Process().net_connections()} <= {e.laddr for e in before}


def test_a_local_cluster_listens_on_loopback_only(cluster):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_that_is_killed_changes_nothing(client, table, monkeypatch):
    tree, killed = hornbeam.CARTClassifier(prune=False), []

    def kill():
        killed.append(min(client.run(os.getpid).values()))
        os.kill(killed[0], signal.SIGKILL)

    wanted = local_fit(tree, table)
    after_first_split(monkeypatch, kill)
    assert tree.fit(dd.from_pandas(table, 7), "y", "w").model_ == wanted
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()


@pytest.mark.parametrize("early", [False, True])
def test_a_dead_scheduler_is_named(table, monkeypatch, tmp_path, early):
    script = tmp_path / "serve.py"
    script.write_text(
        "from hornbeam.cluster.session import local_cluster\n"
        "if __name__ == '__main__':\n"
        "    cluster = local_cluster(1)\n"
        "    print(cluster.scheduler_address, flush=True)\n"
        "    input()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, script], text=True, **pipes) as server:
        client = Client(server.stdout.readline().strip(), timeout=2)
        after_first_split(monkeypatch, lambda: os.killpg(server.pid, signal.SIGKILL))
        tree, frame = hornbeam.CARTClassifier(prune=False), dd.from_pandas(table, 3)
        if early:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
        with client, pytest.raises(ClusterError, match="scheduler has stopped"):
            tree.fit(frame, "y")


def test_an_unreadable_partition_is_named(client, table, tmp_path):
    dd.from_pandas(table, 3).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    (tmp_path / "part.1.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(DataError, match=r"partition \d cannot be read: .*arquet"):
        hornbeam.CARTClassifier().fit(frame, "y")


def test_partitions_whose_columns_differ_are_named(client, table):
    parts = [table[:50], table[50:99].rename(columns={"b": "B"})]
    frame = dd.from_map(lambda at: parts[at], [0, 1], meta=table[:0], enforce_metadata=False)
    with pytest.raises(DataError, match=r"partition 1.*'b'"):
        hornbeam.CARTClassifier().fit(frame, "y")


@pytest.mark.parametrize("kind", [hornbeam.CN2Classifier, hornbeam.AQClassifier])
def test_rule_learners_say_that_they_need_one_machine(table, kind):
    with pytest.raises(OptionError, match="one machine only"):
        kind().fit(dd.from_pandas(table, 2), "y")


def test_a_target_must_be_partitioned_like_its_table(client, table):
    frame, tree = dd.from_pandas(table, 3), hornbeam.CARTClassifier()
    for target, message in [
        (table.y, "must be a Dask Series"),
        ("z", "not a column"),
        (dd.from_pandas(table.y, 2), "3 partitions, but y has 2"),
        (frame.y[frame.a > 0.5], "partition 0: the table has .* rows, but y has"),
    ]:
        with pytest.raises(DataError, match=message):
            tree.fit(frame.drop(columns="y"), target)


def test_bundles_are_even_and_mostly_stay_at_home():
    found = bundle_up([10] * 10, list("aaaaaaabbb"), {"a": 1, "b": 1}, most=99)
    assert found == [("a", [0, 1, 2, 3, 4]), ("b", [7, 8, 9, 5, 6])]
    assert bundle_up([10] * 3, ["gone"] * 3, {"a": 1}, most=20) == [("a", [0, 1]), ("a", [2])]


def tasks_left(cluster):
    for _ in range(100):
        if not cluster.scheduler.tasks:
            break
        time.sleep(0.05)
    return list(cluster.scheduler.tasks)


def test_a_fit_leaves_nothing_behind_and_a_failed_one_can_be_repeated(
    cluster, client, table, tmp_path
):
    paths = [tmp_path / f"{at}.parquet" for at in range(2)]
    table[:6000].to_parquet(paths[0])
    frame, tree = dd.from_map(pd.read_parquet, paths), hornbeam.CARTClassifier(prune=False)
    with pytest.raises(DataError, match="partition 1 cannot be read"):
        tree.set_params(max_depth=2).fit(frame, "y", "w")
    assert tasks_left(cluster) == []
    table[6000:].to_parquet(paths[1])
    assert tree.fit(frame, "y", "w").model_ == local_fit(tree, table)
    assert tasks_left(cluster) == []


def test_a_cluster_that_scales_by_demand_is_asked_for_a_worker(table, monkeypatch):
    monkeypatch.setattr(session, "_WAIT_FOR_A_WORKER", 30)
    place = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(
        n_workers=0, processes=False, protocol="tcp", dashboard_address=None, **place
    ) as idle:
        idle.adapt(minimum=0, maximum=1, interval="50 ms", wait_count=200)
        with Client(idle):
            tree = hornbeam.ID3Classifier(max_depth=1)
            assert local_fit(tree, table) == tree.fit(dd.from_pandas(table, 2), "y", "w").model_


def test_a_target_may_have_a_number_for_a_name_and_keeps_its_type(client, table):
    numbered = table[["a", "b"]].assign(y=(table.y == "yes").astype("int8"))
    numbered, tree = numbered.set_axis(range(3), axis=1), hornbeam.ID3Classifier(max_depth=2)
    wanted = tree.fit(numbered[[0, 1]], numbered[2]).model_
    assert tree.fit(dd.from_pandas(numbered, 3), 2).model_ == wanted
    assert tree.classes_.dtype == np.int8


def test_labels_in_an_array_of_objects_are_not_made_text(table):
    frame = dd.from_pandas(table, 3)
    y = da.from_array((table.y == "yes").to_numpy(object), 4000)
    assert hornbeam.ID3Classifier().fit(frame[["e"]], y).classes_.tolist() == [False, True]


def test_functions_that_collect_a_table_take_the_names_of_its_columns(table):
    small, tree = table[::40], hornbeam.CARTClassifier(max_depth=2, prune=False)
    named = dd.from_pandas(small, 3), "y", "w"
    plain = small.drop(columns=["y", "w"]), small.y, small.w
    for work in (
        lambda given: str(hornbeam.trace(tree, *given)),
        lambda given: tree.cost_complexity_pruning_path(*given).ccp_alphas.tolist(),
        lambda given: hornbeam.FindS().partial_fit(*given[:2], sample_weight=given[2]).model_,
        lambda given: str(hornbeam.compare(*given, learners=["id3"])).split("%")[0],
    ):
        assert work(named) == work(plain)
