"""Files to one typed, aligned, integer-coded set of tables."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditbox.data.linked import load

__all__ = ["load"]


def __getattr__(name: str) -> object:
    # The readers are imported on first use, so that importing `model` stays cheap.
    if name not in __all__:
        raise AttributeError(name)
    from auditbox.data import linked

    return getattr(linked, name)
