"""Copies: are members in the release, whole or nearly so?"""
