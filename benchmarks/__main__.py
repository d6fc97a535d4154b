"""Times worthit beside plain baselines, and prints how many times faster it is."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from core.data.load import load_corpus
from core.errors import WorthitError
from core.machine import machine_name
from core.models.nn.device import pick_device

from . import cnn, cuda, encoder, finetune, look, operating, regret, serving, study, tagger, wide
from .stand_in import write_stand_in
from .timing import Bench, Result

BENCHMARKS: dict[str, Callable[[Bench], Result]] = {
    "encoder": encoder.run,
    "cnn": cnn.run,
    "tagger": tagger.run,
    "study": study.run,
    "look": look.look,
    "first_answer": look.first_answer,
    "serving": serving.run,
    "wide": wide.run,
    "finetune": finetune.run,
    "tune": finetune.tune,
    "regret": regret.run,
    "cuda": cuda.run,
    "operating": operating.run,
}
_NEED_DOWNLOADS = (
    "tagger",
    "study",
    "look",
    "first_answer",
    "serving",
    "finetune",
    "tune",
    "regret",
    "operating",
)
_ONLY_BY_NAME = ("wide", "regret", "cuda", "operating")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"any of {', '.join(BENCHMARKS)}; {', '.join(_ONLY_BY_NAME)} run only by name",
    )
    parser.add_argument("--json", action="store_true", help="print name → ratio, with the details on stderr")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--offline", action="store_true", help="time BERT-base's shape with random weights")
    arguments = parser.parse_args()
    offered = [name for name in BENCHMARKS if not (arguments.offline and name in _NEED_DOWNLOADS)]
    if unknown := [name for name in arguments.names if name not in offered]:
        parser.error(f"cannot run {unknown[0]}; choose from {', '.join(offered)}")
    bench, ratios = Bench(pick_device(arguments.device)), {}
    on_cuda, out = bench.device.type == "cuda", sys.stderr if arguments.json else sys.stdout
    where = torch.cuda.get_device_name(bench.device) if on_cuda else bench.device
    print(f"{machine_name()}; torch {torch.__version__} on {where}", file=out)
    with tempfile.TemporaryDirectory() as folder:
        if arguments.offline:
            bench = replace(
                bench,
                encoder_source=str(
                    write_stand_in(
                        Path(folder), load_corpus("sample") if arguments.names == ["cuda"] else bench.cr
                    )
                ),
            )
        for name in arguments.names or [name for name in offered if name not in _ONLY_BY_NAME]:
            result = BENCHMARKS[name](bench)
            ratios[name] = round(result.ratio, 2)
            print(f"{name:8}{result.ratio:7.2f}×  {result.details}", file=out, flush=True)
    if arguments.json:
        print(json.dumps(ratios))


if __name__ == "__main__":
    try:
        main()
    except WorthitError as error:
        sys.exit(str(error))
