"""One CoNLL-2003 epoch of the paper's BiLSTM-CRF on ready 768-d features, against flair's SequenceTagger."""

import json
import math
import subprocess
import sys
from pathlib import Path

import torch

from core.data.load import load_corpus
from core.models.fitting.presets import PRESETS
from core.models.fitting.trial import Trial
from core.paths import cache_dir

from .problems import BERT_DIMENSION, Rows, contextual_noise
from .timing import Bench, Result

_FLAIR = "flair==0.15.1"  # it needs an older transformers, so it gets an environment of its own
_PARTS = 8  # of the epoch, which the two take in turn
_RATE = 0.1


def flair_python() -> Path:
    torch_pin = f"torch=={torch.__version__.partition('+')[0]}"
    folder = cache_dir() / "benchmarks" / f"{_FLAIR}-{torch_pin}".replace("==", "-")
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        print(f"Installing {_FLAIR} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", _FLAIR, torch_pin], check=True, stdout=sys.stderr
        )
        done.touch()
    return python


def run(bench: Bench) -> Result:
    rows, recipe = Rows(load_corpus("conll2003")), PRESETS["paper"].recipes["bilstm-crf"]
    features = contextual_noise([len(example.tokens) for example in rows.train])
    trial = Trial(rows.problem(features, recipe, bench), _RATE)
    steps = math.ceil(len(rows.train) / recipe.batch_size / _PARTS)
    settings = {
        "sentences": [(example.tokens, example.tags) for example in rows.train],
        "dimension": BERT_DIMENSION,
        "width": recipe.architecture.width,
        "rate": _RATE,
        "device": str(bench.device),
        "threads": torch.get_num_threads(),
    }
    command: list[str | Path] = [flair_python(), "-I", Path(__file__).with_name("flair_tagger.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as flair:

        def ask(message: object) -> None:
            assert flair.stdin and flair.stdout
            print(json.dumps(message), file=flair.stdin, flush=True)
            if "done\n" not in flair.stdout:  # reads up to that line
                raise RuntimeError("flair stopped; its error is above.")

        ask(settings)
        contestants = {"flair": lambda: ask(steps), "ours": lambda: trial.train(steps)}
        theirs, ours = (sum(times[1:]) for times in bench.alternate(contestants, 1 + _PARTS).values())
    return Result(theirs / ours, f"{len(rows.train):,} sentences in {ours:.1f} s against {theirs:.1f}")
