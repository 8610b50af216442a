"""Changing a release until it is within limits. Start reading at `search.repair`."""
