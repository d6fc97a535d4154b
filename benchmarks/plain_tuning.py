"""Fine-tuning as a tutorial does it: transformers and AdamW in fp32, on padded batches. It shares no code with ours.

Its output layer reads the mean of the last layer and learns at a high rate, since the usual one on the first token does
not converge on 1,000 rows of many classes, and would be easy to beat.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from core.corpus import Example
from core.scoring import Array
from core.tasks.base import Task

MANY_CLASSES = 10
_SORTED_BATCHES = 16  # that are shuffled together and then cut by length


class PlainTuner(nn.Module):
    def __init__(self, source: str, task: Task, device: torch.device, layers: int | None = None) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.task, self.tokenizer = task, AutoTokenizer.from_pretrained(source)
        cut: dict[str, Any] = {"num_hidden_layers": layers} if layers else {}
        self.body = AutoModel.from_pretrained(source, use_kernels=False, **cut)
        self.output = nn.Linear(self.body.config.hidden_size, task.outputs)
        nn.init.zeros_(self.output.weight)
        self.to(device)

    def forward(self, rows: Sequence[Example]) -> Tensor:
        """Logits for each row, or for each word's first piece."""
        texts = [list(row.tokens) or row.text if row.text_b is None else row.texts for row in rows]
        batch = self.tokenizer(
            texts,
            is_split_into_words=self.task.level == "word",
            padding=True,
            truncation=True,
            return_tensors="pt",
        ).to(self.output.weight.device)
        states, mask = self.body(**batch).last_hidden_state, batch["attention_mask"][..., None]
        if self.task.level == "word":
            firsts = [
                (at, batch.word_ids(at).index(word))
                for at, row in enumerate(rows)
                for word in range(len(row.tokens))
            ]
            vectors = states[tuple(np.transpose(firsts))]
        else:
            vectors = (states * mask).sum(1) / mask.sum(1)
        logits: Tensor = self.output(nn.functional.dropout(vectors, 0.1, self.training))
        return logits

    def fit(self, rows: Sequence[Example], rate: float, passes: int, size: int, like_length: bool) -> None:
        rng = np.random.default_rng(0)
        batches = [batch for _ in range(passes) for batch in _batches(rows, size, like_length, rng)]
        output_rate = 1e-2 if self.task.outputs > MANY_CLASSES else 3e-3
        groups = [{"params": self.body.parameters()}, {"params": self.output.parameters(), "lr": output_rate}]
        optimiser = torch.optim.AdamW(groups, rate, fused=True)  # as the Trainer of transformers has it
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        self.train()
        for batch in batches:
            labels = torch.from_numpy(np.concatenate([*map(self.task.encode, batch)]))
            logits = self(batch)
            nn.functional.cross_entropy(logits, labels.to(logits.device, torch.long)).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    @torch.no_grad()
    def predict(self, rows: Sequence[Example]) -> Array:
        self.eval()
        order, answers = sorted(range(len(rows)), key=lambda row: _length(rows[row])), dict[int, Array]()
        for batch in np.array_split(order, -(-len(rows) // 32)):
            own = [rows[row] for row in batch]
            found = self(own).argmax(1).cpu().numpy()
            answers.update(zip(batch, np.split(found, self.task.offsets(own)[1:-1]), strict=True))
        return np.concatenate([answers[row] for row in range(len(rows))])


def _length(row: Example) -> int:
    return sum(map(len, row.texts))


def _batches(
    rows: Sequence[Example], size: int, like_length: bool, rng: np.random.Generator
) -> list[list[Example]]:
    order = [rows[row] for row in rng.permutation(len(rows))]
    if like_length:
        step = size * _SORTED_BATCHES
        order = [
            row for at in range(0, len(order), step) for row in sorted(order[at : at + step], key=_length)
        ]
    return [order[at : at + size] for at in rng.permutation(range(0, len(order), size))]
