import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from spacy.vocab import Vocab

# The test models are small, so thread synchronization dominates their run time on a loaded CPU.
torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def _require_directory(variable):
    """Return the directory in the environment variable `variable`, or skip the test."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def samples():
    """The directory of sample documents."""
    return _require_directory("TPP_SAMPLES")


@pytest.fixture(scope="session")
def datasets():
    """The directory of datasets."""
    return _require_directory("TPP_DATA")


@pytest.fixture
def vocab():
    return Vocab()
