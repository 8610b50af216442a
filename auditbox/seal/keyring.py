"""Changes to whom a workspace signs as and trusts. Each changes the files first and the ledger last."""

from pathlib import Path

from auditbox.errors import InputError
from auditbox.evidence.ledger import KeyAdopted, KeyRevoked
from auditbox.seal import disk
from auditbox.seal.keys import SigningKey
from auditbox.seal.trust import Allowed, Trust, lines_of
from auditbox.seal.workspace import REVOKED, SIGNERS, Workspace


def rotate(workspace: Workspace, key: SigningKey, stored_key: bytes) -> None:
    """Sign with `key` from now on. The old key stays trusted, so that its bundles still verify."""
    with workspace.locked():
        trust = workspace.trust()
        _require_unrevoked(key.signer.fingerprint, trust)
        disk.replace(workspace.key_file(key.signer), stored_key, disk.PRIVATE)
        _add_lines(workspace.folder / SIGNERS, [key.signers_line])
        workspace.append(KeyAdopted(signer=key.signer))


def revoke(workspace: Workspace, fingerprint: str) -> None:
    """Nothing that this key signed verifies again, whatever date it claims."""
    with workspace.locked() as ledger:
        listed = [allowed for allowed in workspace.trust().allowed if allowed.fingerprint == fingerprint]
        if fingerprint in ledger.revoked:
            raise InputError("That key is already revoked.")
        if not listed and fingerprint not in workspace.trust().revoked:
            raise InputError("The workspace lists no key with that fingerprint; `auditbox key show` prints them.")
        _add_lines(workspace.folder / REVOKED, [allowed.public_key for allowed in listed])
        # Struck from the signers too, for the reader who does not think of passing the revoked keys.
        struck = {allowed.line for allowed in listed}
        lines = _lines(workspace.folder / SIGNERS)
        _write(workspace.folder / SIGNERS, [f"# revoked: {line}" if line in struck else line for line in lines])
        workspace.append(KeyRevoked(fingerprint=fingerprint))


def trust_others(workspace: Workspace, signers: Path) -> tuple[Allowed, ...]:
    """Add a colleague's allowed signers to the workspace's, so that one file serves for bundles and reviews."""
    allowed = Trust.read(signers).allowed
    if not allowed:
        raise InputError(f"{signers.name} lists no signer.")
    with workspace.locked():
        for line in allowed:
            _require_unrevoked(line.fingerprint, workspace.trust())
        _add_lines(workspace.folder / SIGNERS, [line.line for line in allowed])
    return allowed


def _require_unrevoked(fingerprint: str, trust: Trust) -> None:
    if fingerprint in trust.revoked:
        raise InputError(f"The key {fingerprint} was revoked, and is never trusted again.")


def _add_lines(path: Path, new: list[str]) -> None:
    lines = _lines(path)
    _write(path, lines + [line for line in dict.fromkeys(new) if line not in lines])


def _lines(path: Path) -> list[str]:
    return lines_of(path.read_bytes(), path.name)


def _write(path: Path, lines: list[str]) -> None:
    disk.replace(path, "".join(f"{line}\n" for line in lines).encode())
