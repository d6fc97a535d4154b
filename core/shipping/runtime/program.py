"""A text model. README.md says how good it is.

python predict.py [FILE ...]    reads a text a line (a pair has a tab), and prints a JSON line for each

from predict import Model
Model().predict("A text")       or ["A text", "its pair"], or for a tagger a list of words
Model().predict_batch(texts)    a list of answers
"""

import argparse
import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

MOST_CHARACTERS = 500_000
BATCH_LINES = 512
UNDECODED = re.compile("[\0\udc80-\udcff]")


class Model:
    """model.json lists the stages. Each answers a text, or hands it to the next if it is not sure enough."""

    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        def build(step: dict[str, Any], place: str = ".") -> Any:
            return globals()[step["name"]](Path(folder, place), **step["settings"])

        settings = json.loads(Path(folder, "model.json").read_bytes())
        self.reads_pairs: bool = settings["reads_pairs"]
        self.label_names: dict[str, str] = settings["label_names"]
        self._rule: dict[str, Any] | None = settings["rule"]  # the operating point
        self._split = settings["splitter"] and build(settings["splitter"])
        self._stages = [
            (stage, [build(step, stage["folder"]) for step in stage["steps"]]) for stage in settings["stages"]
        ]
        # Only a graph runs outside Python's lock.
        self._threads = os.cpu_count() if any(Path(folder).rglob("encoder.onnx")) else 1

    def predict(self, text: str | Sequence[str], top: int = 0) -> dict[str, Any]:
        """With `top`, also the probabilities of so many classes. Raises ValueError for input that has no answer."""
        row = self._read(text)
        for stage, (*steps, decide) in self._stages:
            value = row
            for step in steps:
                value = step(value)
            answer: dict[str, Any] = decide(value, row)
            if answer.get("confidence", 1) >= stage["hands_on_below"]:
                break
        if rule := self._rule:
            answer = decide.relabelled(value, rule["positive"], rule["positive_from"], rule["ignored"])
        if stage["calibration"]:
            answer["confidence"] = calibrated(answer, **stage["calibration"])
        if self.label_names and "label" in answer:
            answer["name"] = self.label_names.get(answer["label"], answer["label"])
        if self.label_names and "labels" in answer:
            answer["names"] = [self.label_names.get(label, label) for label in answer["labels"]]
        if top:
            if top < 0 or "label" not in answer:
                raise ValueError("top takes a number above 0, and a model that gives one class.")
            shares = decide.likeliest(value, answer, top)
            answer["probabilities"] = {self.label_names.get(label, label): shares[label] for label in shares}
        if rule and (answer["confidence"] < rule["answers_from"] or answer["label"] == rule["refused"]):
            answer |= {"guess": answer["label"]} | {key: None for key in ("label", "name") if key in answer}
        return answer

    def predict_batch(self, texts: Iterable[str | Sequence[str]], top: int = 0) -> list[dict[str, Any]]:
        """The answers of `predict`, from all cores. Input that has none gets {"error": "..."} in its place."""
        if isinstance(texts, str | bytes | dict) or hasattr(texts, "columns"):
            raise ValueError(f"Give a list of texts, and not a {type(texts).__name__}.")

        def answer(text: str | Sequence[str]) -> dict[str, Any]:
            try:
                return self.predict(text, top)
            except ValueError as error:
                return {"error": str(error)}

        rows = list(texts)
        if self._threads == 1 or len(rows) == 1:
            return list(map(answer, rows))
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(answer, rows))

    def _read(self, text: Any) -> list[Any]:
        parts = list(text) if isinstance(text, list | tuple | np.ndarray) else [text]
        for part in parts:
            if not isinstance(part, str):
                raise ValueError(f"Give the text itself, as a str, and not as {type(part).__name__}.")
        if not self._split and len(parts) != 1 + self.reads_pairs:
            raise ValueError(
                "Give two texts, with a tab between them."
                if self.reads_pairs
                else "Give one text. predict_batch takes several."
            )
        if not parts or not all(part.strip() for part in parts):
            raise ValueError("A text is empty. Give at least one word.")
        if max(map(len, parts)) > MOST_CHARACTERS:
            raise ValueError(f"A text has more than {MOST_CHARACTERS:,} characters. Shorten or split it.")
        # No tokenizer takes a lone surrogate.
        parts = [part.encode(errors="replace").decode() for part in parts]
        if self._split:
            return [self._split(parts[0] if isinstance(text, str) else parts)]
        return parts


def calibrated(answer: dict[str, Any], slope: float, shift: float, class_shifts: dict[str, float]) -> float:
    """With a shift for each class that it names."""
    named = [answer["label"]] if "label" in answer else answer.get("labels", [])
    return float(platt_scaled(answer["confidence"], slope, shift + sum(map(class_shifts.__getitem__, named))))


def platt_scaled(confidence: Any, slope: Any, shift: Any) -> Any:
    return np.exp(-np.logaddexp(0, -slope * logit(confidence) - shift))


def logit(confidence: Any) -> Any:
    clipped = np.clip(np.float64(confidence), 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


def batches_in(name: str) -> Iterator[list[str]]:
    """The lines of a file, or of standard input for "-". From a pipe each comes alone, so none waits for the next."""
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
        start, encoding, errors = file.peek(), "utf-8", "surrogateescape"
        if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
            encoding, errors = "utf-32", "strict"
        elif start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding, errors = "utf-16", "strict"
        elif b"\0" in start:
            raise UnicodeError
        lines = io.TextIOWrapper(file, encoding, errors, newline="\n")
        while batch := list(islice(lines, BATCH_LINES if file.seekable() else 1)):
            yield [line.removeprefix("\ufeff").rstrip("\r\n") for line in batch]


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Prints a JSON line for each line of text. A pair has a tab."
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="in UTF-8 or UTF-16; or else standard input")
    parser.add_argument("--top", type=int, default=0, metavar="K", help="add the K likeliest classes")
    asked = parser.parse_args()
    model, fault = Model(), None
    for name in asked.files or ["-"]:
        shown = "The input" if name == "-" else name
        try:
            for lines in batches_in(name):
                rows = [line.split("\t") if model.reads_pairs else line for line in lines]
                for line, answer in zip(lines, model.predict_batch(rows, asked.top), strict=True):
                    if UNDECODED.search(line):
                        answer = {"error": "The line is not UTF-8. Save the file as that."}
                        fault = f"{shown} has lines that are not UTF-8. They got no answer."
                    print(json.dumps(answer))
                sys.stdout.flush()
        except UnicodeError:
            sys.exit(f"{shown} is not text in UTF-8 or UTF-16. Save it as UTF-8.")
        except BrokenPipeError:  # whoever reads the answers has had enough
            os._exit(1)
        except OSError as error:
            sys.exit(f"{shown}: {error.strerror}.")
    sys.exit(fault)


if __name__ == "__main__":
    main()
