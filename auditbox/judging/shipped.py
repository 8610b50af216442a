"""The built-in policies, in every version that was released.

Today's is `NAME.toml`. A change to one raises its version, and keeps the old file as `NAME-VERSION.toml`.
"""

from importlib.resources import files

BUILT_IN = ("internal", "named-recipient", "public-release")
DEFAULT = "named-recipient"


def sources(name: str) -> list[bytes]:
    """Today's first. Line ends are those that were shipped, whatever a checkout made of them."""
    if name not in BUILT_IN:
        return []
    folder = files("auditbox.policies")
    earlier = (file for file in folder.iterdir() if file.name.startswith(f"{name}-"))
    return [file.read_bytes().replace(b"\r\n", b"\n") for file in (folder / f"{name}.toml", *earlier)]
