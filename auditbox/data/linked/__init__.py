"""Linked tables: find them, follow their keys to each row's person, and load them as one study."""

from auditbox.data.linked.linking import link, require_linked
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import is_linked, read_source
from auditbox.data.linked.study import fingerprints, load, study_of

__all__ = ["LinkedTable", "fingerprints", "is_linked", "link", "load", "read_source", "require_linked", "study_of"]
