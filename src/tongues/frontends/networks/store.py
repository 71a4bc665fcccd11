"""The cache of built graphs."""

import hashlib
import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tongues.errors import ModelError
from tongues.execution.allowance import allowed_cores
from tongues.files import cache_folder
from tongues.frontends.networks.network import Network
from tongues.frontends.networks.saturation import int8_saturates, write_probe
from tongues.runtime import Session, open_session

# Raise it whenever the graph changes, so that no old build is reused.
GRAPH_VERSION = 1
_GRAPH_FILE = "graph.onnx"
_HUB_FILE = "model.safetensors"

log = logging.getLogger("tongues")

_sessions: dict[tuple[Path, int], Session] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class StoredGraph:
    network: Network
    precision: str = "int8"

    @property
    def folder(self) -> Path:
        name = f"{self.network.name}-{self.precision}-v{GRAPH_VERSION}"
        return cache_folder() / "models" / name

    @property
    def path(self) -> Path:
        return self.folder / _GRAPH_FILE

    @property
    def size_bytes(self) -> int:
        """Its size on disk: 0 until it is built."""
        return sum(file.stat().st_size for file in self.folder.glob("*"))

    def ensure(self, weights_folder: Path | None = None) -> Path:
        """The graph's path. It is built if need be, from `weights_folder` or else the hub."""
        if not self.path.exists():
            with self._locked():
                if not self.path.exists():
                    self._build(weights_folder)
        return self.path

    def session(self) -> Session:
        """The one that all threads with as many cores share."""
        _, threads = key = self.path, allowed_cores()
        if key not in _sessions:
            with _opening:
                if key not in _sessions:
                    self.ensure()
                    _sessions[key] = self.open(threads)
        return _sessions[key]

    def open(self, threads: int) -> Session:
        try:
            saturates = int8_saturates(self.folder)
            return open_session(self.path, threads=threads, unsigned_weights=saturates)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ModelError(
                f"{self.folder}: the cached graph is missing or damaged. To have it built again, "
                f"run: tongues models remove {self.network.name}"
            ) from error

    def remove(self) -> None:
        with self._locked():
            self.path.unlink(missing_ok=True)
            for folder in (self.folder, self._workshop):
                if folder.exists():
                    shutil.rmtree(folder)

    @property
    def _workshop(self) -> Path:
        """Holds the download and the unfinished build, so that a broken download can resume."""
        return self.folder.with_suffix(".partial")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock

        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_suffix(".lock")):
                yield
        except OSError as error:
            raise ModelError(
                f"{self.folder}: cannot change the model cache: {error.strerror or error}. "
                "Set TONGUES_CACHE to use another folder."
            ) from error

    def _build(self, weights_folder: Path | None) -> None:
        from tongues.frontends.networks.writer import WEIGHTS_FILE, GraphWriter

        draft = self._workshop / "graph"
        draft.mkdir(parents=True, exist_ok=True)
        weights = self._find(weights_folder) if weights_folder else self._download()
        log.warning("Building %s in %s. This is done once.", self.network.name, self.folder)
        with (draft / WEIGHTS_FILE).open("wb") as file:
            graph = GraphWriter(file, int8=self.precision == "int8")
            self.network.write(graph, weights)
        (draft / _GRAPH_FILE).write_bytes(graph.model().SerializeToString())
        write_probe(draft)
        shutil.rmtree(self.folder, ignore_errors=True)
        draft.rename(self.folder)
        shutil.rmtree(self._workshop)

    def _is_pinned(self, weights: Path) -> bool:
        if weights.stat().st_size != self.network.download_bytes:
            return False
        with weights.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.network.sha256

    def _find(self, folder: Path) -> Path:
        for weights in sorted(folder.rglob("*.safetensors")):
            if self._is_pinned(weights):
                return weights
        raise ModelError(
            f"{folder}: no file in it is the {_HUB_FILE} of {self.network.repository} "
            f"at revision {self.network.revision}"
        )

    def _download(self) -> Path:
        import huggingface_hub as hub

        repository, revision = self.network.repository, self.network.revision
        shared_copy = hub.try_to_load_from_cache(repository, _HUB_FILE, revision=revision)
        if isinstance(shared_copy, str) and self._is_pinned(Path(shared_copy)):
            return Path(shared_copy)

        log.warning("Downloading %s (%d MB).", repository, round(self.network.download_bytes / 1e6))
        try:
            weights = Path(
                hub.hf_hub_download(
                    repository, _HUB_FILE, revision=revision, local_dir=self._workshop
                )
            )
        except Exception as error:  # The hub's client lets its HTTP library's own errors through.
            raise ModelError(
                f"cannot download {repository}: {error}\nWithout a network, put its {_HUB_FILE} "
                "in a folder and run: tongues models fetch --from FOLDER"
            ) from error
        if not self._is_pinned(weights):
            weights.unlink()
            raise ModelError(f"the download of {repository} is damaged: try again")
        return weights
