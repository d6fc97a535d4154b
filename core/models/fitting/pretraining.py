"""BERT's pretraining, continued on a dataset's own text: masked words, and where it can, the next sentence."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...errors import ModelError
from ...scoring import Array
from ...study import Adaptation
from ..embeddings.contextual import NO_REMOTE_CODE, Encoder
from ..embeddings.pieces import Pieces
from ..nn.batch import by_token_budget
from ..nn.denormals import denormals_flushed
from ..nn.device import attention_for_any_shape
from .work import HEAD_SHARE, PRETRAINING_BATCH, pretraining_steps

_CHOSEN, _MASKED, _SWAPPED = 0.15, 0.8, 0.1  # of the pieces; then of the chosen, whose rest stay as they are
_RATE, _RATE_WIDTH = 5e-5, 768  # a narrower encoder gets more, as in fine-tuning
_HEAD_RATE = 2e-3
_WARMUP_SHARE = 0.1
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_PASSAGE_CHARACTERS = 1000
_SORTED_BATCHES = 50  # the passages of this many are put in order of length, to save padding
_MOST_DEV_PASSAGES = 2000
IGNORED = -100

Passage = list[str]  # its sentences


@dataclass(frozen=True)
class Puzzle:
    pieces: Pieces
    answers: Array  # the true piece at each chosen place, and IGNORED elsewhere
    is_stranger: int = IGNORED  # whether its second part comes from another passage


def passages_of(texts: Sequence[str]) -> list[Passage]:
    passages: list[Passage] = []
    for text in texts:
        size = _PASSAGE_CHARACTERS
        for sentence in filter(str.strip, _SENTENCE_END.split(text)):
            if (size := size + len(sentence)) > _PASSAGE_CHARACTERS:
                passages.append([])
                size = len(sentence)
            passages[-1].append(sentence)
    return passages


def puzzles_of(
    encoder: Encoder, passages: Sequence[Passage], strangers: Sequence[Passage], rng: np.random.Generator
) -> list[Puzzle]:
    """With `strangers`, a passage of several sentences is a pair, whose second part is theirs half of the time."""
    puzzles, tokenizer = [], encoder.tokenizer
    special = tokenizer.all_special_ids
    for passage in passages:
        texts, is_stranger = [passage], IGNORED
        if strangers and len(passage) > 1:
            other = strangers[int(rng.integers(len(strangers)))] if rng.random() < 0.5 else passage
            cut, is_stranger = rng.integers(1, len(passage)), int(other is not passage)
            texts = [passage[:cut], other[rng.integers(1, len(other)) if is_stranger else cut :]]
        for window, _ in encoder.windows(encoder.split_texts(*([" ".join(text)] for text in texts))[0]):
            ids, (choice, fate) = window.ids, rng.random((2, len(window.ids)))
            chosen = (choice < _CHOSEN) & ~np.isin(ids, special)
            others = np.where(
                fate < _MASKED, tokenizer.mask_token_id, rng.integers(len(tokenizer), size=len(ids))
            )
            shown = np.where(chosen & (fate < _MASKED + _SWAPPED), others, ids)
            puzzles.append(
                Puzzle(Pieces(shown, window.second_text), np.where(chosen, ids, IGNORED), is_stranger)
            )
    return puzzles


def continue_pretraining(
    encoder: Encoder, texts: Sequence[str], dev: Sequence[str], seed: int, advance: Callable[[float], None]
) -> tuple[Adaptation, dict[str, Array]]:
    """What happened, and the encoder's new weights in fp16."""
    started, rng, passages = time.perf_counter(), np.random.default_rng(seed), passages_of(texts)
    torch.manual_seed(seed)
    several = [passage for passage in passages if len(passage) > 1]
    learner = _Learner(encoder, wants_pairs=2 * len(several) > len(passages))
    test = puzzles_of(encoder, passages_of(dev)[:_MOST_DEV_PASSAGES], (), rng)
    batches = (
        puzzles_of(encoder, batch, several if learner.next_sentence else (), rng)
        for batch in _endless(passages, rng)
    )
    steps = pretraining_steps(len(passages))
    head_steps = round(HEAD_SHARE * steps) if learner.fresh_head else 0
    # A head of random weights would make any start look bad, and its gradients would harm the encoder.
    for step in learner.train(batches, head_steps, learner.fresh_head, _HEAD_RATE):
        advance(step / (head_steps + steps))
    before, everything = learner.mean_loss(test), list(learner.model.parameters())
    for step in learner.train(batches, steps, everything, _RATE * _RATE_WIDTH / encoder.dimension):
        advance((head_steps + step) / (head_steps + steps))
    weights = {
        name: each.detach().half().cpu().numpy() for name, each in learner.model.base_model.named_parameters()
    }
    if not all(np.isfinite(each).all() for each in weights.values()):
        raise ModelError(f"The continued pretraining of {encoder.name} diverged.", "Adapt another encoder.")
    adaptation = Adaptation(
        texts=len(texts),
        steps=steps,
        next_sentence=learner.next_sentence,
        fresh_head=bool(head_steps),
        loss_before=before,
        loss_after=learner.mean_loss(test),
        seconds=round(time.perf_counter() - started, 1),
    )
    return adaptation, weights


def require_maskable(encoder: Encoder) -> None:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    if encoder.tokenizer.mask_token_id is None or type(encoder.config) not in MODEL_FOR_MASKED_LM_MAPPING:
        raise ModelError(
            f"{encoder.name} does not predict masked words, so its pretraining cannot be continued.",
            "Adapt an encoder such as bert or minilm.",
        )


def _endless(passages: Sequence[Passage], rng: np.random.Generator) -> Iterator[list[Passage]]:
    sizes, run = np.array([sum(map(len, each)) for each in passages]), _SORTED_BATCHES * PRETRAINING_BATCH
    while True:
        for rows in np.array_split(rng.permutation(len(passages)), -(-len(passages) // run)):
            batches = np.array_split(
                rows[sizes[rows].argsort(stable=True)], -(-len(rows) // PRETRAINING_BATCH)
            )
            yield from ([passages[row] for row in batches[at]] for at in rng.permutation(len(batches)))


class _Learner:
    """The encoder under the heads of its pretraining."""

    def __init__(self, encoder: Encoder, wants_pairs: bool) -> None:
        from transformers import AutoModelForMaskedLM, AutoModelForPreTraining

        def load(kind: Any) -> tuple[Any, set[str]]:
            model, loading = kind.from_pretrained(
                encoder.folder, dtype=torch.float32, output_loading_info=True, **NO_REMOTE_CODE
            )
            return model, set(loading["missing_keys"])

        self._encoder, self.next_sentence = encoder, wants_pairs and encoder.config.model_type == "bert"
        if self.next_sentence:
            self.model, missing = load(AutoModelForPreTraining)
            self.next_sentence = not any("seq_relationship" in name for name in missing)
        if not self.next_sentence:
            self.model, missing = load(AutoModelForMaskedLM)
        self.model.to(encoder.device)
        self.fresh_head = [each for name, each in self.model.named_parameters() if name in missing]

    def train(
        self, batches: Iterator[list[Puzzle]], steps: int, parameters: list[Tensor], rate: float
    ) -> Iterator[int]:
        """Yields the steps that are done."""
        from transformers import get_linear_schedule_with_warmup

        if not steps:
            return
        self.model.train().requires_grad_(False)
        optimiser = torch.optim.AdamW([each.requires_grad_() for each in parameters], rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, round(_WARMUP_SHARE * steps), steps)
        for step, batch in enumerate(islice(batches, steps), 1):
            with denormals_flushed():
                for loss in self._losses(batch):
                    loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, 1.0)
                optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            yield step

    def mean_loss(self, puzzles: Sequence[Puzzle]) -> float:
        self.model.eval()
        with torch.no_grad():
            return float(sum(self._losses(puzzles)))

    def _losses(self, puzzles: Sequence[Puzzle]) -> Iterator[Tensor]:
        """They add up to the mean loss of the chosen pieces, plus that of the pairs."""
        chosen = max(1, sum(int((each.answers != IGNORED).sum()) for each in puzzles))
        pairs = max(1, sum(each.is_stranger != IGNORED for each in puzzles))
        for rows in by_token_budget(np.array([len(p.answers) for p in puzzles]), self._encoder.batch_tokens):
            part = [puzzles[row] for row in rows]
            outputs, answers = self._outputs(part)
            loss = functional.cross_entropy(outputs[0][0].float(), answers, reduction="sum") / chosen
            if self.next_sentence:
                strangers = answers.new_tensor([each.is_stranger for each in part])
                loss = loss + functional.cross_entropy(outputs[1].float(), strangers, reduction="sum") / pairs
            yield loss

    def _outputs(self, puzzles: Sequence[Puzzle]) -> tuple[Any, Tensor]:
        """Only the chosen places are scored against the vocabulary, which may cost more than the encoder does."""
        device, feed = self._encoder.device, self._encoder.feed([each.pieces for each in puzzles], 0)
        answers = np.full(feed["input_ids"].shape, IGNORED)
        for row, puzzle in zip(answers, puzzles, strict=True):
            row[: len(puzzle.answers)] = puzzle.answers
        places = np.flatnonzero(answers != IGNORED)

        def keep_chosen(module: object, inputs: object, output: Any) -> None:
            states = output.last_hidden_state.flatten(0, 1)
            output.last_hidden_state = states.index_select(0, torch.from_numpy(places).to(device))[None]

        precision = torch.autocast(device.type, torch.bfloat16) if self._encoder.has_bf16 else nullcontext()
        with self.model.base_model.register_forward_hook(keep_chosen), attention_for_any_shape(), precision:
            return self.model(**feed), torch.from_numpy(answers.ravel()[places]).to(device)
