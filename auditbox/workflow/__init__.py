"""The jobs that join the confined worker to the seal. `audit` is the whole product in one function."""

from auditbox.workflow.auditing import Audited, audit
from auditbox.workflow.files import RECEIPT_FOLDER, Files

__all__ = ["RECEIPT_FOLDER", "Audited", "Files", "audit"]
