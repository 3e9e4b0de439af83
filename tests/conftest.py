import datasets
import pytest


@pytest.fixture
def tennis():
    return datasets.play_tennis()


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes, on loopback."""
    from hornbeam.cluster.session import local_cluster

    with local_cluster(2) as found:
        yield found


@pytest.fixture
def client(cluster):
    from distributed import Client

    with Client(cluster.scheduler_address) as found:
        yield found
