"""Views, members against the holdout, subgroups, and the checks of the holdout."""
