"""ELMo in its authors' format, an options file and HDF5 weights: from the user's disk, or from their address."""

import gzip
import io
import json
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...data.files.content import read_bytes
from ...downloads import DownloadError, download
from ...errors import DataError, ModelError
from ...paths import cache_dir, require_writable
from ...scoring import Array
from ...shipping.runtime.elmo_layout import ElmoShape
from ...store.atomic import staged
from .sources import file_digest, first_line

log = logging.getLogger("worthit")

ADDRESS = "https://allennlp.s3.amazonaws.com/models/elmo"
RELEASED = {  # each one's name, and its folder at that address
    "elmo": ("ELMo", "2x4096_512_2048cnn_2xhighway"),
    "elmo-small": ("ELMo small", "2x1024_128_2048cnn_1xhighway"),
    "elmo-medium": ("ELMo medium", "2x2048_256_2048cnn_1xhighway"),
}
_MOST_BYTES = 1 << 30
_NO_CLIP = 1e30


@dataclass(frozen=True)
class ElmoFiles:
    name: str
    source: str
    options: Path
    weights: Path

    @classmethod
    def of(cls, source: str) -> "ElmoFiles":
        """A released model's name, a folder with both files, or the weights with the options beside them."""
        if source in RELEASED:
            name, model = RELEASED[source]
            return cls(name, source, *(_fetched(model, each) for each in ("options.json", "weights.hdf5")))
        path = Path(source).expanduser().resolve()
        if not path.exists():
            raise unusable(source, "there is no such file or folder")
        weights = _the_one(path, "*weights*.h*5", "*.h*5") if path.is_dir() else path
        options = _the_one(
            weights.parent, f"{weights.name.partition('weights')[0]}options.json", "*options*.json"
        )
        return cls(f"ELMo from {path.name}", str(path), options, weights)

    def digest(self) -> str:
        return file_digest([self.options, self.weights])

    def shape(self) -> ElmoShape:
        try:
            options = json.loads(read_bytes(self.options))
            cnn, lstm = options["char_cnn"], options["lstm"]
            return ElmoShape(
                characters=int(cnn["max_characters_per_token"]),
                filters=len(cnn["filters"]),
                tanh={"relu": False, "tanh": True}[cnn["activation"]],
                highways=int(cnn.get("n_highway", 0)),
                layers=int(lstm["n_layers"]),
                skips=bool(lstm["use_skip_connections"]),
                cell_clip=float(lstm.get("cell_clip") or _NO_CLIP),
                state_clip=float(lstm.get("proj_clip") or _NO_CLIP),
            )
        except (DataError, ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"{self.options} does not hold ELMo's options ({first_line(error)})"
            raise unusable(self.source, cause) from error

    def arrays(self) -> dict[str, Array]:
        import h5py

        found: dict[str, Array] = {}

        def keep(name: str, entry: object) -> None:
            if isinstance(entry, h5py.Dataset):
                found[name] = np.asarray(entry, np.float32)

        try:
            packed = self.weights.suffix == ".gz"
            with h5py.File(
                io.BytesIO(gzip.decompress(self.weights.read_bytes())) if packed else self.weights
            ) as file:
                file.visititems(keep)
        except Exception as error:  # gzip and HDF5 each raise several kinds
            raise unusable(self.source, f"{self.weights} is not a whole HDF5 file of numbers") from error
        if not all(np.isfinite(array).all() for array in found.values()):
            raise unusable(self.source, "a weight is not a finite number")
        return found


def unusable(source: str, cause: str) -> ModelError:
    return ModelError(
        f"Cannot load the ELMo '{source}': {cause}.",
        "Give elmo:FOLDER, for a folder with one model's options.json and weights.hdf5.",
    )


def _the_one(folder: Path, *patterns: str) -> Path:
    """The only file of the first pattern that has one, packed or not."""
    for pattern in (each + packing for each in patterns for packing in ("", ".gz")):
        if len(found := [file for file in folder.iterdir() if file.match(pattern)]) == 1:
            return found[0]
    raise unusable(str(folder), f"it does not have exactly one file like {patterns[-1]}")


def _fetched(model: str, ending: str) -> Path:
    file = cache_dir() / "models" / "elmo" / f"elmo_{model}_{ending}"
    if file.exists():
        return file
    require_writable("download a model")
    url = f"{ADDRESS}/{model}/{file.name}"
    log.info("Downloading %s, once", url)
    with staged(file) as scratch, scratch.open("wb") as sink:
        try:
            download(url, sink, {}, _MOST_BYTES)
        except DownloadError as error:
            raise ModelError(
                f"Cannot download {url}: it {error}.",
                "Check the connection, or put that model's options and weights in a folder and give elmo:FOLDER.",
            ) from error
    return file
