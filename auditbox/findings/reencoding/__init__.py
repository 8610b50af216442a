"""Re-encoding: is the release the members in disguise?"""
