"""Inference: does the release give away a member's secret?"""
