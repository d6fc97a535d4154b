"""The terms of the pretrained models, as their own pages give them."""

from pathlib import Path

from ..embeddings.known import BERT_CASED, BERT_UNCASED, SHORT_NAMES
from ..study import Contender

_APACHE = (
    BERT_UNCASED,
    BERT_CASED,
    *map(SHORT_NAMES.get, ("bert-tiny", "distilbert", "minilm", "modernbert")),
)
_GLOVE = "Public Domain Dedication and License (https://opendatacommons.org/licenses/pddl/)"
_LICENCES = dict.fromkeys(_APACHE, "Apache 2.0") | {SHORT_NAMES[name]: "MIT" for name in ("roberta", "gpt2")}


def terms_of(contender: Contender) -> str:
    source, revision = contender.source, contender.revision
    if source == contender.family:
        return "none, so no licence of one applies"
    if source in ("glove", "glove-6b"):
        return f"GloVe ({revision}), under the {_GLOVE}"
    if Path(source).is_absolute():
        return f"your own {Path(source).name}, whose licence worthit does not know"
    licence = _LICENCES.get(source, "the licence that its page names")
    return f"https://huggingface.co/{source} at {revision[:12]}, under {licence}"
