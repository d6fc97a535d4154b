import platform
import sys

import pytest
import torch

from core.models.fitting.trial import Trial
from core.models.nn.denormals import denormals_flushed
from tests.fitting.toy import problem_of

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="checked only where it is known to matter",
)


def surviving_share():
    """Of a product that is large enough for every thread to compute a part."""
    return (torch.full((1 << 20,), 1e-30) * 1e-10).view(torch.int32).bool().float().mean().item()


def test_every_thread_flushes_and_then_stops(two_threads):
    assert surviving_share() == 1
    with denormals_flushed():
        with denormals_flushed():
            pass
        assert surviving_share() == 0
    assert surviving_share() == 1


def test_a_trial_flushes_while_it_trains_and_checks_but_not_after(two_threads):
    trial, seen = Trial(problem_of("bilstm"), 0.03), {}
    trial.head.register_forward_hook(lambda head, *_: seen.update({head.training: surviving_share()}))
    trial.advance()
    assert seen == {True: 0, False: 0}
    assert surviving_share() == 1
