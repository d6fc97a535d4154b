"""A model that others trained on SQuAD, through worthit's windows, decoding and scorer.

python -m benchmarks.questions xquad.en.json [--window PIECES]
"""

import argparse

import numpy as np
import torch
from safetensors.numpy import load_file
from torchmetrics.functional.text import squad

from core.data.load import load_corpus
from core.data.splits.making import make_splits
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.inputs import inputs_for
from core.models.embeddings.pieces import Pieces
from core.models.embeddings.texts import text_table
from core.scoring import SCORES, Array, answer_credit
from core.tasks import task_of

MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def library_scores(said: str, wanted: list[str]) -> list[float]:
    """F1 and exact match, from 0 to 1."""
    found = squad({"id": "1", "prediction_text": said}, {"id": "1", "answers": {"text": wanted or [""]}})
    return [float(found[name]) / 100 for name in ("f1", "exact_match")]


def word_scores(encoder: Encoder, pieces: list[Pieces]) -> list[Array]:
    """The model learned to start on a word's first piece and to end on its last, so they are not averaged."""
    weights, scores, apart = load_file(encoder.folder / "model.safetensors"), {}, []
    for each in pieces:
        assert each.word_starts is not None
        apart.append(Pieces(each.ids, int(each.word_starts[each.second_text]), np.arange(len(each.ids))))
    for rows in encoder.batches(apart):
        for row, vectors in zip(rows, encoder.encode([apart[row] for row in rows]), strict=True):
            logits = vectors.astype(np.float32) @ weights["qa_outputs.weight"].T + weights["qa_outputs.bias"]
            edges = np.append(np.asarray(pieces[row].word_starts)[pieces[row].second_text :], len(logits))
            scores[row] = np.column_stack([logits[edges[:-1], 0], logits[edges[1:] - 1, 1]])
    return [scores[row] for row in range(len(pieces))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--window", type=int, default=384, help="wordpieces; the model was trained on 384")
    arguments = parser.parse_args()
    corpus, encoder = load_corpus(arguments.file), Encoder(MODEL, torch.device("cpu"))
    examples, task, encoder.limit = corpus.examples, task_of(make_splits(corpus, 0).dataset), arguments.window
    pieces = inputs_for(task, text_table(examples, None)).pieces(encoder)
    scores = word_scores(encoder, pieces)
    predicted = task.decide(np.concatenate(scores), np.cumsum([0, *map(len, scores)])).values

    gold, theirs = task.gold_of(examples), []
    for example, value in zip(examples, predicted[:, None], strict=True):
        said = task.answer(example, value, None).worded({})
        wanted = [example.texts[1][start:end] for start, end in example.answers]
        theirs.append(library_scores(said, wanted))
    windowed = sum(len(list(encoder.windows(each))) > 1 for each in pieces)
    print(f"{len(examples):,} questions, {windowed:,} of them in several windows of {encoder.limit} pieces")
    for score, other in zip(map(SCORES.__getitem__, task.scores), 100 * np.mean(theirs, 0), strict=True):
        print(f"{score.title}: {score(gold, predicted):.2f}, and by torchmetrics {other:.2f}")
    differing = (np.abs(answer_credit(gold, predicted).T - theirs) > 1e-6).any(1).sum()
    print(f"The two scorers differ on {differing} questions")


if __name__ == "__main__":
    main()
