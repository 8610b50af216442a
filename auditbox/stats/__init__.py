"""Intervals, ROC curves, cross-fitting, and the test of hits beyond chance."""
