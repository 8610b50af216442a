"""What the original shows of the holdout, which its repair will no longer show."""

from collections.abc import Iterator

from scipy.special import ndtr, ndtri

from auditbox.evidence.judgement import Assessment
from auditbox.evidence.measurements import Lean
from auditbox.stats.intervals import fisher_tail

_MOST_Z = 37.0
"""Beyond it a p-value is too small for a float."""


def strongest_lean(original: Assessment) -> Lean | None:
    """The audit's lean, or a stronger sign of the same thing: a leak that reaches members and not the holdout.

    Had the generator seen both, it would have leaked both alike. A few copies, or a few columns passed through, show
    this beyond doubt and hardly move the tables of counts from which the lean is measured.
    """
    measured = original.measurements
    tried = len(measured.measures) + len(measured.counts)
    p_value = min(_contrasts(original), default=1.0) * tried
    # To be declared artificial and to lean is no pass. That is said of the generator, and a leak may come after it.
    if original.declared.generator.kind == "artificial" or p_value >= (measured.lean.p_value if measured.lean else 1):
        return measured.lean
    return Lean(z=min(-ndtri(p_value), _MOST_Z), p_value=p_value)


def _contrasts(original: Assessment) -> Iterator[float]:
    """For each thing that exceeds, how likely so large a difference would be if members and holdout were alike."""
    for _, finding in original.findings.items():
        for count in finding.tripped:
            if count.holdout_people and count.holdout_observed is not None and not count.view.with_earlier_releases:
                yield fisher_tail(count.observed, count.people, count.holdout_observed, count.holdout_people)
        for measure in finding.exceeded:
            if measure.quantity == "advantage" and not measure.view.with_earlier_releases:
                error = (measure.value.estimate - measure.value.low) / 1.96
                yield float(ndtr(-measure.value.estimate / max(error, 1e-9)))
