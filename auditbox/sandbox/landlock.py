"""Landlock limits which files this process can open. See landlock(7); the constants are linux/landlock.h's."""

import os
import struct
from contextlib import suppress

from auditbox.sandbox import linux
from auditbox.sandbox.reach import Reach

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION = RULE_PATH_BENEATH = 1

WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE = (1 << bit for bit in range(1, 6))
MAKE_DIR, MAKE_REG, REFER, TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
READ = READ_FILE | READ_DIR
WRITE = READ | WRITE_FILE | TRUNCATE | MAKE_DIR | MAKE_REG | REMOVE_DIR | REMOVE_FILE | REFER
OF_A_FILE = READ_FILE | WRITE_FILE | TRUNCATE

RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
"""How many file rights each version of the interface knows. Later ones know at least 16."""
KEPT_OPEN = 256
"""A rule is tied to an inode. On 9p, as WSL 2 mounts Windows drives, a path that nothing holds open gets a new one."""


def restrict(reach: Reach) -> None:
    """Deny every file right but those in `reach`, to this thread and those it starts. Raises OSError if it cannot."""
    version = linux.syscall(CREATE_RULESET, None, 0, ASK_VERSION)
    handled = (1 << RIGHTS_BY_VERSION.get(version, 16)) - 1
    ruleset = linux.syscall(CREATE_RULESET, struct.pack("=Q", handled), 8, 0)
    descriptors = []
    try:
        for paths, rights in ((reach.write, WRITE), (reach.read, READ), (reach.names, READ_DIR)):
            for path in paths:
                with suppress(OSError):  # a path that cannot be allowed stays closed; it must not cost the whole layer
                    descriptors.append(os.open(path, os.O_PATH))
                    _allow(ruleset, descriptors[-1], rights & handled & (WRITE if path.is_dir() else OF_A_FILE))
                if len(descriptors) > KEPT_OPEN:
                    os.close(descriptors.pop())
        linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        linux.syscall(RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, descriptor: int, rights: int) -> None:
    linux.syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
