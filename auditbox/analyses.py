"""The list of what an audit runs. A new finding is one module under `findings/` and one line here."""

from auditbox.findings.copies.analysis import COPIES
from auditbox.findings.identity.analysis import IDENTITY
from auditbox.findings.inference.analysis import INFERENCE
from auditbox.findings.linkability.analysis import LINKABILITY
from auditbox.findings.membership.analysis import MEMBERSHIP
from auditbox.findings.reencoding.analysis import REENCODING
from auditbox.findings.singling_out.analysis import SINGLING_OUT

ANALYSES = [
    MEMBERSHIP,
    LINKABILITY,
    REENCODING,
    INFERENCE,
    SINGLING_OUT,
    COPIES,
    IDENTITY,
]
