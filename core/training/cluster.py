"""Spreading encoding and runs over a Ray cluster. Only this process touches the study and the feature cache."""

import logging
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch

from ..errors import Option, WorthitError
from ..models.contenders.base import Assignment
from ..models.embeddings.contextual import Encoder
from ..models.embeddings.features import (
    EncoderFeatures,
    Features,
    PieceFeatures,
    ReadyFeatures,
    in_this_process,
)
from ..models.embeddings.pieces import Pieces
from ..scoring import Array
from ..study import Contender, Usage
from .folds import NextRun
from .pace import Pace
from .trainer import Finished, Ready, Trainer, train

try:
    import ray
except ImportError as error:
    raise WorthitError(
        "needs Ray, here and on every node.", "Install worthit with its extra: [ray].", what=Option("ray")
    ) from error

_CONNECT_SECONDS = 5
_RETRIES = 5  # of a task whose node or process was lost
_BATCHES_PER_WORKER = 3  # in flight, so that no worker waits for its next one
_ROWS_PER_PARCEL = 4096

Unpack = Callable[[torch.device], object]  # makes a run's features on the node that trains it


@contextmanager
def connect(address: str, device: str) -> Iterator["Cluster"]:
    """A connection that the calling program already has is used, and left open."""
    own = not ray.is_initialized()
    try:
        if own:
            _join(address)
        yield Cluster(device)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        if isinstance(cause, WorthitError):
            raise cause from None
        raise WorthitError(
            f"The Ray cluster failed: {str(cause).strip().splitlines()[-1]} Every node needs the same worthit "
            "installed. The same command resumes the study; finished runs are kept."
        ) from error
    finally:
        if own:
            ray.shutdown()


def _join(address: str) -> None:
    host, _, port = address.rpartition(":")
    if address != "auto" and (not host or "/" in host or not port.isdecimal() or int(port) > 65535):
        raise WorthitError(
            "is not an address.", "Give the head node's HOST:PORT, or auto.", what=Option("ray", address)
        )
    try:
        if address != "auto":  # Ray itself would keep trying for many minutes
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError) as error:
        raise WorthitError(
            f"Cannot join the Ray cluster at {address} ({str(error).strip().splitlines()[0]}). "
            "Start it with `ray start`, and run this command on one of its nodes, with its token."
        ) from error


class Cluster:
    def __init__(self, device: str) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = int(sum(node.get("GPU", 0) for node in nodes))
        cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
        offered = ["cuda"] * bool(gpus) + ["cpu"] * bool(cores)
        if not offered:
            raise WorthitError(
                "The Ray cluster has no node with a CPU or a GPU to spare. Add one, and try again."
            )
        if device not in ("auto", *offered):
            raise WorthitError(
                f"The Ray cluster has no '{device}'.",
                "Use ",
                Option("device"),
                f" with one of: auto, {', '.join(offered)}.",
            )
        self.device = torch.device(offered[0] if device == "auto" else device)
        # The last bits of a result depend on the number of threads, so a task gets as many as a run here would.
        self._threads = min(torch.get_num_threads(), *cores) if self.device.type == "cpu" else 1
        needs = {"num_cpus": self._threads} if self.device.type == "cpu" else {"num_cpus": 0, "num_gpus": 1}
        self._workers = sum(count // self._threads for count in cores) if self.device.type == "cpu" else gpus
        # By default Ray ends a GPU's worker after each task, and the encoder would be loaded for every batch.
        remote = ray.remote(max_retries=_RETRIES, max_calls=0, **needs)  # type: ignore[call-overload]
        self._remote: Any = remote(_work)

    def do(self, runs: Iterable[NextRun], trainer: Trainer, pace: Pace) -> None:
        training: dict[Any, Ready] = {}
        shipments: dict[Contender, _Shipment] = {}

        def collect(what: str, patience: float = 0) -> None:
            saved = 0
            while training and (ended := ray.wait([*training], timeout=patience)[0]):
                trainer.save(training.pop(ended[0]), finished := ray.get(ended[0]))
                saved, patience = saved + len(finished), 0
            pace.say(what, saved)

        def encoding(name: str, share: float) -> None:
            collect(f"{name}: encoding new rows on the cluster, {share:.0%}")

        for wanted in runs:
            # A fold's score decides which run is next, so nothing could go on beside it.
            if wanted.fold is not None:
                trainer.run(wanted)
                continue
            ready = trainer.on_split(wanted)
            job, shipment = ready.job, shipments.setdefault(wanted.contender, _Shipment(ready.features))
            if isinstance(features := ready.features, EncoderFeatures):
                # The nodes can load only an encoder as it was published.
                if isinstance(features.encoder, Encoder) and not features.encoder.adapted:
                    features.encode_batches = partial(self._encode, features.encoder)
                features.prepare(job.needed_rows, partial(encoding, job.contender.name))
            training[self._submit(_train, job, shipment.for_rows(job.needed_rows))] = ready
            collect("Sending runs to the cluster")
        while training:
            collect("Training on the cluster", patience=2)

    def _submit(self, task: Callable[..., object], *arguments: object) -> Any:
        return self._remote.remote(task, self.device.type, self._threads, *arguments)

    def _encode(self, encoder: Encoder, batches: Iterable[list[Pieces]]) -> Iterator[list[Array]]:
        """In order, as a resumed study relies on."""
        sent: deque[Any] = deque()

        def receive() -> list[Array]:
            return [np.array(vectors) for vectors in ray.get(sent.popleft())]  # a copy frees Ray's own

        for batch in batches:
            sent.append(self._submit(_encode, _Named.of(encoder), batch))
            if len(sent) >= _BATCHES_PER_WORKER * self._workers:
                yield receive()
        while sent:
            yield receive()


class _Named(NamedTuple):
    """What a node needs to load the same encoder."""

    source: str
    revision: str
    usage: Usage

    @classmethod
    def of(cls, encoder: Encoder) -> "_Named":
        return cls(encoder.source, encoder.revision, encoder.usage)


class _Shipment:
    """One contender's features, put into Ray's object store once. They outlive any node but this one."""

    def __init__(self, features: object) -> None:
        self.features = features
        self._parcels: list[Any] = []
        self._sent: set[int] = set()

    def for_rows(self, needed: Iterable[int]) -> Unpack:
        features = self.features
        if isinstance(features, EncoderFeatures):
            new = [row for row in needed if row not in self._sent]
            self._sent.update(new)
            for start in range(0, len(new), _ROWS_PER_PARCEL):
                part = np.array(new[start : start + _ROWS_PER_PARCEL])
                self._parcels.append(ray.put((part, features.vectors_of(part)[0])))
            return partial(_ready_features, list(self._parcels), features.lengths)
        if isinstance(features, PieceFeatures):
            self._parcels = self._parcels or [ray.put((features.pieces, features.encoder.adapted))]
            encoder = features.encoder
            return partial(_piece_features, self._parcels[0], _Named.of(encoder), encoder.depth)
        self._parcels = self._parcels or [ray.put(features)]
        return partial(_as_sent, self._parcels[0])


# The rest runs on the nodes.


def _work(task: Callable[..., object], device: str, threads: int, *arguments: object) -> object:
    torch.set_num_threads(threads)
    return task(torch.device(device), *arguments)


@lru_cache(maxsize=2)
def _encoder(named: _Named, device: torch.device) -> Encoder:
    encoder = Encoder(named.source, device, named.revision, usage=named.usage)
    if encoder.revision != named.revision:
        raise WorthitError(
            f"A node of the cluster has other files in {named.source}. Copy that folder to every node."
        )
    return encoder


def _encode(device: torch.device, named: _Named, batch: list[Pieces]) -> list[Array]:
    return next(in_this_process(_encoder(named, device).encode)([batch]))


def _train(device: torch.device, job: Assignment, unpack: Unpack) -> Finished:
    return train(job, unpack(device), device, lambda share: None)


def _ready_features(parcels: list[Any], lengths: Array, device: torch.device) -> Features:
    by_row: dict[int, Array] = {}
    for rows, vectors in ray.get(parcels):
        by_row.update(
            zip(rows.tolist(), np.split(vectors, np.cumsum(lengths[rows].sum(1))[:-1]), strict=True)
        )
    return ReadyFeatures(by_row, lengths)


def _piece_features(parcel: Any, named: _Named, depth: int, device: torch.device) -> Features:
    pieces, adapted = ray.get(parcel)
    return PieceFeatures(_encoder(named, device).with_weights(adapted).cut_to(depth), pieces)


def _as_sent(parcel: Any, device: torch.device) -> object:
    return ray.get(parcel)
