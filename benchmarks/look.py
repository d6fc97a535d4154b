"""The first look at CR from a cold feature cache.

`look` sets it against a plain script for the same ladder: transformers in default batches of 32, and scikit-learn's
LogisticRegressionCV in five folds. That would take most of an hour, so it is scaled up from a sample of the rows, and
from one fold of one rung of each width. It is charged for no learning curve, parse or timing, which ours includes.
`first_answer` sets the first recommendation against the whole default study, with its fine-tuning.
"""

import warnings
from functools import partial

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

from core.models.embeddings.cache import open_cache
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.layers import read_layers
from core.store import layout
from core.store.read import Study
from core.study import FOLDS, FULL, Contender

from .encoder import sample
from .timing import Bench, Result
from .watched import Watched, empty_home, using_home, worthit

_BATCH = 32


def _study_of_cr(bench: Bench, name: str, *flags: str) -> tuple[Study, Watched]:
    home = empty_home(name)
    whole = worthit(home, "run", "cr", "--device", bench.device, *flags)
    return Study(home / "studies" / "cr"), whole


def first_answer(bench: Bench) -> Result:
    _, whole = _study_of_cr(bench, "first_answer")
    first = whole.first_output - whole.started
    return Result(
        whole.seconds / first,
        f"{first:.0f} s against {whole.seconds:,.0f} s for the whole study, "
        f"which peaks at {whole.peak_bytes / 1e9:.1f} GB",
    )


def look(bench: Bench) -> Result:
    (study, whole), texts = _study_of_cr(bench, "look", "--preset", "look"), sample(bench)
    last = max(file.stat().st_mtime for file in (study.path / layout.LOOK).rglob(layout.RUN))
    seconds, rungs, encoding, fitting = last - whole.started, study.manifest.rungs, 0.0, 0.0
    everyone, labels = [e.text for e in bench.cr.train], np.array([e.label for e in bench.cr.train])
    for source in dict.fromkeys(rung.source for rung in rungs if rung.is_contextual):
        own = [rung for rung in rungs if rung.source == source and rung.is_contextual]
        encoding += _plain_encoding(bench, own[0], texts) * len(everyone) / len(texts)
        encoder = Encoder(source, bench.device)
        with (
            using_home(study.path.parents[1]),
            open_cache(encoder.cache_name, encoder.dimension) as stored,
        ):
            table = read_layers(
                encoder, encoder.split_texts(everyone), [rung.depth or 0 for rung in own], stored
            )[1]
        features = StandardScaler().fit_transform(table.astype(np.float32))
        fitting += len(own) * FOLDS * bench.seconds(partial(_plain_fit, features, labels))
    fitting += FOLDS * bench.seconds(
        lambda: _plain_fit(TfidfVectorizer(ngram_range=(1, 2)).fit_transform(everyone), labels)
    )
    peak = whole.peak_until(last)
    return Result(
        (encoding + fitting) / seconds,
        f"{seconds:.0f} s and {peak / 1e9:.2f} GB against {encoding:.0f} s of encoding and {fitting:.0f} s of "
        f"fitting (extrapolated), for {sum(len(study.runs_of(rung, FULL)) for rung in rungs)} rungs",
    )


def _plain_encoding(bench: Bench, rung: Contender, texts: list[str]) -> float:
    tokenizer = AutoTokenizer.from_pretrained(rung.source, revision=rung.revision)
    model = AutoModel.from_pretrained(rung.source, revision=rung.revision).to(bench.device).eval()

    def encode() -> None:
        for start in range(0, len(texts), _BATCH):
            batch = tokenizer(texts[start : start + _BATCH], padding=True, return_tensors="pt").to(
                bench.device
            )
            with torch.inference_mode():
                model(**batch, output_hidden_states=True)

    return bench.seconds(encode)


def _plain_fit(features: np.typing.NDArray[np.float32], labels: np.typing.NDArray[np.str_]) -> None:
    train = np.flatnonzero(np.arange(len(labels)) % FOLDS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the penalties at which it does not converge
        LogisticRegressionCV().fit(features[train], labels[train])
