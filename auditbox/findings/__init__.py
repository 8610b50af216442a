"""One folder for each finding."""
