"""The singling out finding, as the engine sees it."""

from auditbox.experiment.analysis import Analysis
from auditbox.findings.singling_out.assess import assess

SINGLING_OUT = Analysis("singling_out", "Singling out", assess)
