"""The report's terms, each in a sentence."""

from collections.abc import Iterator

from reportlab.platypus import Flowable

from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import facts

TERMS = {
    "Advantage": "The share of members whom an attacker picks out, less the share of others picked out wrongly.",
    "AUC": "How well a score sorts members from others: 0.5 is guessing, and 1 is certainty.",
    "Block": "A few columns that leak together, found by a search on some people and measured on the others.",
    "Bundle": "The signed folder that holds this report and the evidence behind it.",
    "Holdout": "People from the same population as the members, whom the generator never saw.",
    "Interval, or range": "Where the true figure lies, with 95% confidence.",
    "Judged measure": "One whose whole interval must be within the limit for the release to pass.",
    "Lean": "A faithful generator picks up the chance quirks of its training file. A release that follows the members' "
    "quirks, and not the holdout's, shows that the holdout was unseen. A lean is no leak by itself.",
    "Ledger": "The workspace's chained record of every split, run and repair.",
    "Member": "A person in the generator's training data.",
    "Naive risk": "An attack's success on members beyond chance. It includes what is true of everybody, so it is an "
    "upper bound.",
    "Planted leak": "A leaking release that the audit makes itself, to show that an attack works on this data.",
    "Provenance": "What shows how the holdout was cut: a witnessed or recorded receipt, a declaration, or nothing.",
    "Quasi-identifier": "A column that others could know about a person, such as age or postcode.",
    "Rehearsal": "Training the generator again and again on random halves of the people, to measure the procedure.",
    "Residual (holdout-adjusted) risk": "An attack's success on members beyond its success on the holdout. For "
    "linkability and inference it is a share of those whom the attack would otherwise miss. It is not what remains "
    "after a DPIA's safeguards. In a rehearsal it is pooled over the rounds.",
    "Strict lower end": "The lower end of an interval, lowered further to allow for the number of attacks tried.",
    "Tripwire": "A test that can fail a release, on strong evidence only, but cannot make one pass.",
    "View": "What an attack looks at: a table's rows, a block, the quasi-identifiers, or whole people with all their "
    "rows.",
}


def story(evidence: Evidence) -> Iterator[Flowable]:
    yield facts(TERMS.items(), 0.2)
