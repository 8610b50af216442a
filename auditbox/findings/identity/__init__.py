"""Identity: are members' identifiers or texts in the release?"""
