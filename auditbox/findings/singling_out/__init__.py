"""Singling out: does a description taken from the release fit exactly one member?"""
