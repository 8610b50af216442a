"""Random cuts of the real data, by person: a holdout, or the rounds of a rehearsal."""
