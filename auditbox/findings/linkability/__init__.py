"""Linkability: does the release join two halves of a person's record?"""
