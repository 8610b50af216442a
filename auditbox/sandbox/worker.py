"""The worker's life: take a request, confine itself, do the job, and say only what is safe to say."""

import gc
import mimetypes
import os
import pkgutil
import tempfile
import traceback
from pathlib import Path
from typing import Any

from auditbox.errors import InputError
from auditbox.sandbox import memory
from auditbox.sandbox.channel import Channel
from auditbox.sandbox.layers import confine
from auditbox.sandbox.reach import PACKAGE, reach_of
from auditbox.sandbox.scratch import Scratch
from auditbox.threads import cores


def work(scratch: Scratch) -> None:
    channel = _take_standard_streams()
    try:
        channel.send("result", _do(channel.receive()[1], channel, scratch))
    except InputError as error:
        # A reader that failed for lack of memory takes the file for damaged.
        starved = error.__context__ is not None and memory.ran_out(error.__context__)
        channel.send("out of memory" if starved else "refused", None if starved else error.problems)
    except BaseException as error:
        if memory.ran_out(error):
            error.__traceback__ = None  # frees the job's arrays
            channel.send("out of memory")
        else:
            channel.send("fault", _without_message(error))


def _do(request: dict[str, Any], channel: Channel, scratch: Scratch) -> Any:
    inputs = {name: path and Path(path) for name, path in request["inputs"].items()}
    hidden = [Path(path) for path in request["hidden"]]
    given = [path for path in inputs.values() if path]
    reach = reach_of(given, scratch.work, hidden, writes_bytecode=request["writes_bytecode"])
    channel.send("layers", confine(reach, scratch.canary))

    os.environ.update(
        HOME=str(scratch.temporary),
        TMPDIR=str(scratch.temporary),
        NUMBA_CACHE_DIR=str(scratch.kernels),
        JOBLIB_MULTIPROCESSING="0",
        OMP_NUM_THREADS=str(cores()),  # for Arrow and scikit-learn
        OPENBLAS_NUM_THREADS="1",  # the cores belong to the kernels, and idle BLAS threads spin
    )
    tempfile.tempdir = str(scratch.temporary)
    mimetypes.knownfiles.clear()  # openpyxl would fail on finding the system's list unreadable
    gc.set_threshold(1_000_000)  # imports and audits make many objects and little garbage
    return pkgutil.resolve_name(request["job"])(channel, scratch, **inputs)


def _take_standard_streams() -> Channel:
    """Keep the pipes for messages, so that whatever a library prints goes nowhere."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    os.close(nowhere)
    return channel


def _without_message(error: BaseException) -> str:
    """An exception's type and place. Its message stays behind, because libraries quote cell values in theirs."""
    frames = [(Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    ours = [f"{path.relative_to(PACKAGE.parent)}:{line}" for path, line in frames if path.is_relative_to(PACKAGE)]
    cause = f" ({os.strerror(error.errno)})" if isinstance(error, OSError) and isinstance(error.errno, int) else ""
    return f"{type(error).__name__}{cause} at {', called from '.join(ours[:-4:-1])}"
