"""What is worth knowing about a corpus before training on it. Each check is one pass over the rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from ..corpus import FEWEST_QUESTIONS, Corpus
from ..errors import Finding, use
from .language import is_english
from .length import long_texts
from .wording import counted, listed, quoted

FEW_TRAINING_ROWS = 100
FEW_TEST_ROWS = 100
MAJORITY_SHARE = 0.8
IMBALANCE_RATIO = 10
RARE_CLASS_COUNT = 10
DUPLICATE_SHARE = 0.01
FOREIGN_SCRIPT_SHARE = 0.1  # of rows
ENGLISH_WORD_SHARE = 0.04  # of words; English prose has about 0.3, and terse phrases 0.1
FEWEST_WORDS_TO_JUDGE = 200
LANGUAGE_SAMPLE_ROWS = 2_000

# Frequent in English and not in its neighbours, which share a, in, is, was, to and of.
_ENGLISH_WORD = re.compile(
    "the|and|that|it|for|with|you|this|are|not|have|my|but|what|how|from|they|at|be|his|by|can"
)
_WORD = re.compile(r"[^\W\d_]+")
_LAST_LATIN_LETTER = "\u024f"


def check_corpus(corpus: Corpus) -> list[Finding]:
    """The gravest first. The readers' own findings are in `corpus.findings`."""
    return _run(
        corpus, _own_labels, _size, _unseen_labels, _overlap, _language, _balance, _repeats, long_texts
    )


def check_carved(corpus: Corpus) -> list[Finding]:
    """What splits by group or time can get wrong, unlike stratified ones."""
    return _run(corpus, _unseen_labels, _overlap)


def _run(corpus: Corpus, *checks: Callable[[Corpus], Iterator[Finding | str]]) -> list[Finding]:
    found = (finding for check in checks for finding in check(corpus))
    return [Finding(finding) if isinstance(finding, str) else finding for finding in found]


def _own_labels(corpus: Corpus) -> Iterator[Finding]:
    counts, rows = corpus.label_counts(), len(corpus.examples)
    alone = sum(count == 1 for count in counts.values())
    if corpus.kind != "tagging" and rows >= FEW_TRAINING_ROWS and 2 * alone > rows:
        yield Finding.of(
            f"Most rows have a label of their own ({len(counts):,} labels in {rows:,} rows), which no model can learn.",
            *(use("label"), " if the wrong column was read. Answers to questions need a column of passages."),
        )


def _size(corpus: Corpus) -> Iterator[str]:
    if corpus.target == "span" and len(corpus.train) < FEWEST_QUESTIONS:
        wanted = f"as a rule of thumb, this task takes {FEWEST_QUESTIONS:,} or more"
        yield f"Expect low scores from {counted(len(corpus.train), 'question')}: {wanted}."
    elif len(corpus.train) < FEW_TRAINING_ROWS:
        yield (
            f"Too few rows to train on: {len(corpus.train):,}. "
            f"A comparison needs at least {FEW_TRAINING_ROWS}, and a few thousand to be firm."
        )
    if 0 < len(corpus.test) < FEW_TEST_ROWS:
        yield f"The test set has only {counted(len(corpus.test), 'row')}, so intervals will be wide."


def _unseen_labels(corpus: Corpus) -> Iterator[str]:
    known = corpus.counts_in(corpus.train)
    for split, examples in (("dev", corpus.dev), ("test", corpus.test)):
        if unseen := sorted(corpus.counts_in(examples).keys() - known.keys()):
            yield (
                f"The {split} set has {counted(len(unseen), 'label')} absent from train, "
                f"which no model can predict: {listed(map(quoted, unseen))}."
            )


def _balance(corpus: Corpus) -> Iterator[str]:
    counts = corpus.counts_in(corpus.train).most_common()
    if not counts:
        return
    (largest, most), (smallest, fewest) = counts[0], counts[-1]
    share = most / len(corpus.train)
    if corpus.target == "class" and (share >= MAJORITY_SHARE or most >= IMBALANCE_RATIO * fewest):
        yield (
            f"The classes are imbalanced: {quoted(largest)} has {counted(most, 'training row')} "
            f"({share:.0%}) and {quoted(smallest)} has {fewest:,}. Read macro-F1 beside accuracy."
        )
    rare = [f"{quoted(name)} ({count})" for name, count in reversed(counts) if count < RARE_CLASS_COUNT]
    if rare and (len(rare) < len(counts) or len(corpus.train) >= FEW_TRAINING_ROWS):
        unit = {"tags": "entities", "token_tags": "tokens"}.get(corpus.target, "rows")
        yield (
            f"Rare classes, with fewer than {RARE_CLASS_COUNT} training {unit}: {listed(rare)}. "
            "Small training fractions will miss them."
        )


def _repeats(corpus: Corpus) -> Iterator[str]:
    answers: dict[tuple[str, ...], set[object]] = defaultdict(set)
    for example in corpus.examples:
        answers[example.content].add(
            float(example.label) if corpus.regression else example.tags or example.label
        )
    if conflicts := [text for text, found in answers.items() if len(found) > 1]:
        yield (
            f"Conflicting labels: {counted(len(conflicts), 'text')} with more than one label, "
            f"such as {quoted(' '.join(conflicts[0]))}."
        )
    repeats = len(corpus.train) - len({example.content for example in corpus.train})
    if repeats and repeats >= DUPLICATE_SHARE * len(corpus.train):
        yield (
            f"Duplicates: {counted(repeats, 'training row')} ({repeats / len(corpus.train):.0%}) "
            "with the same text as an earlier one."
        )


def _overlap(corpus: Corpus) -> Iterator[str]:
    seen = {example.content for example in corpus.train} if corpus.dev or corpus.test else set()
    for split, examples in (("test", corpus.test), ("dev", corpus.dev)):
        if shared := sum(example.content in seen for example in examples):
            yield (
                f"Train and {split} overlap: train has the text of {counted(shared, f'{split} row')} "
                f"({shared / len(examples):.1%}), which flatters {split} scores."
            )


def _language(corpus: Corpus) -> Iterator[Finding | str]:
    sample = corpus.train[:: len(corpus.train) // LANGUAGE_SAMPLE_ROWS + 1]
    rows = [_WORD.findall(" ".join(example.texts)[:1000].lower()) for example in sample]
    foreign = sum(2 * sum(word[0] > _LAST_LATIN_LETTER for word in words) > len(words) for words in rows)
    words = [word for row in rows for word in row]
    advice = ("It gets English models. For others, ", use("language"), ".")
    gets_english = is_english(corpus.language)
    if gets_english and foreign and foreign >= FOREIGN_SCRIPT_SHARE * len(rows):
        yield Finding(f"About {foreign / len(rows):.0%} of the rows are not in the Latin alphabet.", advice)
    elif 2 * sum(not row for row in rows) > len(rows):
        yield Finding.of(
            "Most texts hold no words.", "Check that the right column was read, or ", use("text"), "."
        )
    elif gets_english and len(words) >= FEWEST_WORDS_TO_JUDGE:
        share = sum(bool(_ENGLISH_WORD.fullmatch(word)) for word in words) / len(words)
        if share < ENGLISH_WORD_SHARE:
            cause = "The text does not look like English: it has hardly any common English words."
            yield Finding(cause, advice)
