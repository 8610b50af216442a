import numpy as np
import pandas as pd


def table(seed):
    """Twelve readings of one trait, so that any half of a row tells of the other."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(3000, 1)) + random.normal(size=(3000, 12)) / 1000).round(5)


def test_halves_that_link_for_anyone_still_give_a_decision(audit):
    sound, copied = (audit(table(1), table(2), table(seed), only="linkability").findings.linkability for seed in (3, 1))
    assert (sound.outcome, copied.outcome) == ("within_limit", "exceeds")
    assert sound.worst.control < 0.7
    assert copied.risk.estimate > 0.95
