"""A text model. README.md says how good it is.

python predict.py [FILE ...]    reads a text a line (a pair has a tab), and prints a JSON line for each

from predict import Model
Model().predict("A text")       or ["A text", "its pair"], or for a tagger a list of words
"""

import fileinput
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

MOST_CHARACTERS = 500_000


class Model:
    """model.json lists the stages. Each answers a text, or hands it to the next if it is not sure enough."""

    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        def build(step: dict[str, Any], place: str = ".") -> Any:
            return globals()[step["name"]](Path(folder, place), **step["settings"])

        settings = json.loads(Path(folder, "model.json").read_bytes())
        self.reads_pairs: bool = settings["reads_pairs"]
        self._split = settings["splitter"] and build(settings["splitter"])
        self._stages = [
            (stage, [build(step, stage["folder"]) for step in stage["steps"]]) for stage in settings["stages"]
        ]

    def predict(self, text: str | Sequence[str]) -> dict[str, Any]:
        """Raises ValueError for input that has no answer."""
        row = self._read(text)
        for stage, (*steps, decide) in self._stages:
            value = row
            for step in steps:
                value = step(value)
            answer: dict[str, Any] = decide(value, row)
            if answer.get("confidence", 1) >= stage["hands_on_below"]:
                break
        if stage["calibration"]:
            answer["confidence"] = calibrated(answer["confidence"], *stage["calibration"])
        return answer

    def _read(self, text: str | Sequence[str]) -> list[Any]:
        parts = [text] if isinstance(text, str) else list(text)
        if not self._split and len(parts) != 1 + self.reads_pairs:
            raise ValueError(
                "Give two texts, with a tab between them." if self.reads_pairs else "Give one text."
            )
        if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
            raise ValueError("A text is empty. Give at least one word.")
        if max(map(len, parts)) > MOST_CHARACTERS:
            raise ValueError(f"A text has more than {MOST_CHARACTERS:,} characters. Shorten or split it.")
        parts = [
            part.encode(errors="replace").decode() for part in parts
        ]  # no tokenizer takes a lone surrogate
        if self._split:
            return [self._split(parts[0] if isinstance(text, str) else parts)]
        return parts


def calibrated(confidence: float, slope: float, shift: float) -> float:
    """Platt scaling."""
    confidence = min(max(confidence, 1e-6), 1 - 1e-6)
    return 1 / (1 + math.exp(-slope * math.log(confidence / (1 - confidence)) - shift))


def main() -> None:
    model = Model()
    with fileinput.input(mode="rb") as lines:
        for raw in lines:
            try:
                line = raw.decode("utf-8-sig").rstrip("\r\n")
                answer = model.predict(line.split("\t") if model.reads_pairs else line)
            except UnicodeDecodeError:
                answer = {"error": "The line is not UTF-8. Save the file as that."}
            except ValueError as error:
                answer = {"error": str(error)}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
