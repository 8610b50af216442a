"""The files of a run, and how the parent commits to them without parsing any."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from auditbox.errors import InputError
from auditbox.evidence.sealed import Commitment
from auditbox.seal import disk
from auditbox.seal.workspace import Workspace

T = TypeVar("T")

RECEIPT_FOLDER = "receipt"


@dataclass(frozen=True)
class Files:
    release: Path
    train: Path | None = None
    holdout: Path | None = None

    def given(self) -> dict[str, Path]:
        """By the names that the worker gives their fingerprints."""
        return {name: path for name, path in vars(self).items() if path}


class Hashes:
    """The SHA-256 of each file, taken on a thread while the worker reads them."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._paths = paths
        self._versions = {name: _version(path) for name, path in paths.items()}
        self._digests = meanwhile(lambda: {name: disk.file_sha256(path) for name, path in paths.items()})

    def as_read(self) -> dict[str, str]:
        """Call this once the worker has read the files: it refuses one that changed since the hashing began."""
        digests = self._digests.result()
        for name, path in self._paths.items():
            if _version(path) != self._versions[name]:
                raise InputError(f"{path.name} changed while it was being read; try again once it is complete.")
        return digests


def commitments(
    workspace: Workspace, digests: Mapping[str, str], fingerprints: Mapping[str, str]
) -> dict[str, Commitment]:
    return {
        name: Commitment(
            file_hmac=workspace.commit("file", digest), content_hmac=workspace.commit("content", fingerprints[name])
        )
        for name, digest in digests.items()
    }


def meanwhile(work: Callable[[], T]) -> Future[T]:
    """Start `work` on a thread of its own."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future


def _version(path: Path) -> list[tuple[int, int, int]]:
    return [(s.st_ino, s.st_size, s.st_mtime_ns) for s in map(Path.stat, (path, *sorted(path.rglob("*"))))]
