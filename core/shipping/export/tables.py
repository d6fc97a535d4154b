"""Tokenizers, and tables of fixed vectors."""

from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from ...scoring import Array
from .graph import quantised

_CHUNK_ROWS = 8192


def write_tokenizer(folder: Path, tokenizer: Tokenizer) -> None:
    """Without the padding and truncation that its last caller left on it."""
    plain = Tokenizer.from_str(tokenizer.to_str())
    plain.no_padding()
    plain.no_truncation()
    plain.save(str(folder / "tokenizer.json"), pretty=False)


def write_vectors(folder: Path, table: Array, int8: bool = False) -> None:
    """In int8 with a scale for each row, or in fp16 where that holds its values."""
    if int8:
        for name, part in zip(("vectors.npy", "scales.npy"), quantised(table), strict=True):
            np.save(folder / name, part)
        return
    fits = np.abs(table).max() < np.finfo(np.float16).max
    # NumPy's own cast is slow.
    np.save(folder / "vectors.npy", torch.tensor(table).half().numpy() if fits else table)


def copy_vectors(folder: Path, source: Path) -> None:
    """From a .npy file of usual values, too large to hold in memory beside a study."""
    shape = np.load(source, mmap_mode="r").shape
    with (folder / "vectors.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": shape})
        for start in range(0, shape[0], _CHUNK_ROWS):
            chunk = np.load(source, mmap_mode="c")[start : start + _CHUNK_ROWS]
            file.write(torch.from_numpy(chunk).half().numpy().data)
