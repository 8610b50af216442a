"""The filter for each processor, run in an interpreter, since a machine can load only its own."""

import pytest

from auditbox.sandbox import seccomp
from auditbox.sandbox.seccomp import ALLOW, ARCHITECTURES, REFUSE, UNKNOWN

PID = 4242

# The call's number on x86-64 and on AArch64, its arguments, and the answer.
CASES = {
    "read": (0, 63, [], ALLOW),
    "opening to read": (257, 56, [0, 0, 0o2000000], ALLOW),
    "emptying to write": (257, 56, [0, 0, 0o1101], ALLOW),
    "emptying to read and write": (257, 56, [0, 0, 0o1102], ALLOW),
    "emptying to read": (257, 56, [0, 0, 0o1000], REFUSE),
    "emptying with no access": (257, 56, [0, 0, 0o1003], REFUSE),
    "memfd_create": (319, 279, [], ALLOW),
    "socket": (41, 198, [], REFUSE),
    "execve": (59, 221, [], REFUSE),
    "execveat": (322, 281, [], REFUSE),
    "ptrace": (101, 117, [], REFUSE),
    "process_vm_readv": (310, 270, [], REFUSE),
    "io_uring_setup": (425, 425, [], REFUSE),
    "prctl": (157, 167, [], REFUSE),
    "a thread": (56, 220, [0x3D0F00], ALLOW),
    "a process": (56, 220, [0x1200011], REFUSE),
    "a signal to itself": (62, 129, [PID], ALLOW),
    "a signal to its group": (62, 129, [0], REFUSE),
    "a signal to everyone": (62, 129, [0xFFFFFFFF], REFUSE),
    "a call from the future": (900, 900, [], UNKNOWN),
    "the x32 interface": (0x40000029, 0x40000029, [], UNKNOWN),
}


def answer(machine, architecture, number, arguments):
    data = {0: number, 4: architecture} | {16 + 8 * index: value for index, value in enumerate(arguments)}
    program, at, held = seccomp.program(machine, PID), 0, 0
    while program[at][0] != seccomp.RETURN:
        operation, if_true, if_false, operand = program[at]
        if operation == seccomp.LOAD:
            held = data[operand]
        if operation == seccomp.AND:
            held &= operand
        true = {0x20: True, 0x54: True, 0x15: held == operand, 0x25: held > operand, 0x45: held & operand}[operation]
        at += 1 + (if_true if true else if_false)
    return program[at]


@pytest.mark.parametrize("machine", ARCHITECTURES)
def test_the_filter_answers_each_call_as_intended(machine):
    place, architecture = ARCHITECTURES[machine]
    answers = {name: answer(machine, architecture, case[place], case[2]) for name, case in CASES.items()}
    assert answers == {name: case[3] for name, case in CASES.items()}


def test_calls_made_as_another_processor_are_refused():
    assert answer("x86_64", 0x40000003, 0, []) == REFUSE
