"""A seccomp filter that refuses every system call not listed in syscalls.py. See seccomp(2).

That leaves no sockets, programs or child processes, no way to signal or trace another process, and no way to put
data in a file's attributes or in shared memory, which Landlock does not watch.
"""

import ctypes
import errno
import fcntl
import os
import struct
import termios
from collections.abc import Sequence

from auditbox.sandbox import linux
from auditbox.sandbox.syscalls import ALLOWED, GUARDED

ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""For each processor, its place in the table of numbers and its AUDIT_ARCH value."""

MODE_FILTER = 2
LOAD, AND, JUMP_IF_EQUAL, JUMP_IF_GREATER, JUMP_IF_SET, RETURN = 0x20, 0x54, 0x15, 0x25, 0x45, 0x06
NUMBER, ARCHITECTURE, ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
CLONE_THREAD = 0x10000
O_TRUNC, O_ACCMODE = 0o1000, 3
NEWEST_CALL = 450

Instruction = tuple[int, int, int, int]
"""Classic BPF: the operation, how many instructions to skip if true and if false, and the operand."""

ALLOW: Instruction = (RETURN, 0, 0, 0x7FFF0000)
REFUSE: Instruction = (RETURN, 0, 0, 0x00050000 | errno.EPERM)
UNKNOWN: Instruction = (RETURN, 0, 0, 0x00050000 | errno.ENOSYS)


def restrict() -> None:
    """Filter this thread and those it starts. Raises OSError if it cannot."""
    machine = os.uname().machine
    if machine not in ARCHITECTURES or struct.calcsize("P") != 8:
        raise OSError(errno.ENOSYS, "no filter for this processor")
    instructions = program(machine, os.getpid())
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *each) for each in instructions))
    linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
    linux.prctl(linux.PR_SET_SECCOMP, MODE_FILTER, struct.pack("HP", len(instructions), ctypes.addressof(code)))


def program(machine: str, pid: int) -> list[Instruction]:
    place, architecture = ARCHITECTURES[machine]
    flags_and_locks = [fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK]
    answers = {name: [ALLOW] for name in ALLOWED} | {
        "open": _emptying_only_to_write(1),
        "openat": _emptying_only_to_write(2),
        "clone": [(LOAD, 0, 0, ARGUMENTS), (JUMP_IF_SET, 0, 1, CLONE_THREAD), ALLOW, REFUSE],
        "clone3": [UNKNOWN],  # a filter cannot see its flags, and the C library then falls back to clone
        "fcntl": _only(1, [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, *flags_and_locks]),  # F_SETOWN aims signals
        "ioctl": _only(1, [termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO]),
        "kill": _only(0, [pid]),
        "tgkill": _only(0, [pid]),
        "prlimit64": _only(0, [0]),
    }
    instructions = [(LOAD, 0, 0, ARCHITECTURE), (JUMP_IF_EQUAL, 1, 0, architecture), REFUSE, (LOAD, 0, 0, NUMBER)]
    for name, numbers in (ALLOWED | GUARDED).items():
        if (number := numbers[place]) is not None:
            instructions += [(JUMP_IF_EQUAL, 0, len(answers[name]), number), *answers[name]]
    # A later C library tries newer calls first, and falls back only when told that the kernel lacks them.
    return [*instructions, (JUMP_IF_GREATER, 0, 1, NEWEST_CALL), UNKNOWN, REFUSE]


def _emptying_only_to_write(argument: int) -> list[Instruction]:
    """Landlock before its third version judges only the access mode, yet O_TRUNC empties a file in any mode."""
    flags = [(LOAD, 0, 0, ARGUMENTS + 8 * argument), (AND, 0, 0, O_TRUNC | O_ACCMODE)]
    return [*flags, (JUMP_IF_EQUAL, 2, 0, O_TRUNC), (JUMP_IF_EQUAL, 1, 0, O_TRUNC | O_ACCMODE), ALLOW, REFUSE]


def _only(argument: int, values: Sequence[int]) -> list[Instruction]:
    """Allow the call when the argument, a 32-bit integer, is one of `values`."""
    tests = [(JUMP_IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)]
    return [(LOAD, 0, 0, ARGUMENTS + 8 * argument), *tests, REFUSE, ALLOW]
