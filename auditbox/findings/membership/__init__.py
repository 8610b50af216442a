"""Membership: can an attacker tell who was in the training file?"""
