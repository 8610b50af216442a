"""Files to raw cells, and chosen rows back to files.

Each format is one module with a `FORMAT` (see `interface`), listed in `known`. Callers use `reading` and `writing`.
"""
