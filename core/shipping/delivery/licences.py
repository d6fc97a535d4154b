"""The terms of the pretrained models, as their own pages give them."""

from pathlib import Path

from ...models.embeddings.elmo_files import RELEASED
from ...models.embeddings.known import KNOWN_ENCODERS
from ...models.embeddings.pipelines import MEDIUM, VECTORS_PREFIX, licence_of
from ...study import Contender

_GLOVE = "Public Domain Dedication and License (https://opendatacommons.org/licenses/pddl/)"


def terms_of(contender: Contender) -> str:
    source, revision = contender.source, contender.revision
    if source == contender.family:
        return "none, so no licence of one applies"
    if source in ("glove", "glove-6b"):
        return f"GloVe ({revision}), under the {_GLOVE}"
    if (code := source.removeprefix(VECTORS_PREFIX)) != source and code in MEDIUM:
        return f"the vectors of spaCy's {MEDIUM[code]}, under {licence_of(code)}"
    if source in RELEASED:
        return f"ELMo {RELEASED[source][1]} by Peters et al. (2018), under its authors' terms"
    if Path(source).is_absolute():
        return f"your own {Path(source).name}, whose licence worthit does not know"
    licence = (
        KNOWN_ENCODERS[source].licence if source in KNOWN_ENCODERS else "the licence that its page names"
    )
    return f"https://huggingface.co/{source} at {revision[:12]}, under {licence}"
