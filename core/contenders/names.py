"""What the names in --embeddings mean. Importing this does not load torch."""

import re
from dataclasses import dataclass
from os.path import expanduser, isdir, isfile
from pathlib import Path

from ..embeddings.known import KNOWN_ENCODERS, SHORT_NAMES, full_source
from ..errors import ModelError
from ..study import Family
from ..tasks.base import Task

# pathlib's own tests raise on names that are too long.
# ruff: noqa: PTH111, PTH112, PTH113

PAPER_EMBEDDINGS = ("bert", "glove", "random")
_PLAIN: dict[str, Family] = {
    "glove": "static",
    "glove-6b": "static",
    "random": "random",
    "tfidf": "tfidf",
    "majority": "majority",
}
NAMES = ("bert", "finetuned", *_PLAIN, *SHORT_NAMES)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_VECTOR_ENDINGS = (".txt", ".vec", ".bin", ".gz", ".w2v", ".zip")
_MOST_KEY_CHARACTERS = 100


@dataclass(frozen=True)
class Wanted:
    key: str
    family: Family
    source: str


def default_names(task: Task, device_type: str) -> tuple[str, ...]:
    return (*PAPER_EMBEDDINGS, *task.baselines, *["finetuned"] * (device_type == "cuda"))


def applies(name: str, task: Task) -> bool:
    return name not in ("tfidf", "majority") or name in task.baselines


def resolve(name: str, task: Task, bert: str) -> Wanted:
    """`bert` is the encoder that the names bert and finetuned stand for."""
    if not applies(name, task):
        kind = "tagging" if task.per_word else "regression"
        raise ModelError(f"{name} does not apply to {kind}. Leave it out of --embeddings.")
    if name in _PLAIN:
        return Wanted(name, _PLAIN[name], name)
    if name == "finetuned" or name.startswith("finetuned:"):
        frozen = resolve(name.partition(":")[2].strip() or "bert", task, bert)
        if frozen.family != "contextual":
            raise ModelError(f"'{name}' names no encoder. Write it like finetuned:distilbert.")
        return Wanted(
            f"finetuned-{frozen.key}".removesuffix("-bert" * (frozen.key == "bert")),
            "finetuned",
            frozen.source,
        )
    source, path = full_source(name), Path(expanduser(name))
    if name == "bert" or (source == bert and name not in SHORT_NAMES):
        return Wanted("bert", "contextual", bert)
    if source in KNOWN_ENCODERS:
        return Wanted(KNOWN_ENCODERS[source].key or key_for("enc", source), "contextual", source)
    # The prefixes keep a file called glove.txt from passing for the GloVe that worthit checks.
    if isfile(path):
        return Wanted(key_for("file", path.name), "static", name)
    if isdir(path):
        return Wanted(key_for("enc", path.resolve().name), "contextual", name)
    if _HUB_ID.fullmatch(name) and not name.lower().endswith(_VECTOR_ENDINGS):
        return Wanted(key_for("enc", name), "contextual", name)
    raise ModelError(
        f"'{name}' is neither a known embedding nor a vector file. In --embeddings, use {', '.join(NAMES)}, "
        "an encoder's folder or Hub id (owner/name), or the path of a GloVe, word2vec or fastText file."
    )


def key_for(prefix: str, name: str) -> str:
    return f"{prefix}-{re.sub(r'[^a-z0-9]+', '-', name.lower()).strip('-')}"[:_MOST_KEY_CHARACTERS]
