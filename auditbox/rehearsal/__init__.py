"""Rehearsal: measuring a generator's procedure on halves of the people, and tying the real release to it."""
