import numpy as np
import pytest
import torch

from core.models.nn.batch import Batch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def batch_of():
    """Makes a batch from a table of vectors and each sequence's rows in it."""
    return lambda table, sequences: Batch(
        table, np.concatenate(sequences), np.array(list(map(len, sequences)))
    )


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)
