import datasets
import pytest


@pytest.fixture
def tennis():
    return datasets.play_tennis()
