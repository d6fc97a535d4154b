"""A key names one model.

TF-IDF and the majority class can be both cross-validated and trained on the paper's split, which gives two models.
The cross-validated one keeps the key, and the other gets a suffix when its study is read.
"""

from ..study import Contender, Manifest

_KEY_SUFFIX, _NAME_SUFFIX = "-split", ", paper's split"


def with_distinct_keys(manifest: Manifest) -> Manifest:
    taken = {each.key for each in manifest.rungs}
    contenders = tuple(
        each.replace(key=each.key + _KEY_SUFFIX, name=each.name + _NAME_SUFFIX)
        if each.key in taken and each.key == each.family
        else each
        for each in manifest.contenders
    )
    return manifest.replace(contenders=contenders)


def has_suffix(contender: Contender) -> bool:
    return contender.key == contender.family + _KEY_SUFFIX


def stored_key(contender: Contender) -> str:
    """What names its folder of runs, and it among the embeddings."""
    return contender.family if has_suffix(contender) else contender.key


def without_suffix(contender: Contender) -> Contender:
    plain = {"key": stored_key(contender), "name": contender.name.removesuffix(_NAME_SUFFIX)}
    return contender.model_copy(update=plain) if has_suffix(contender) else contender
