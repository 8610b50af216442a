"""What the decoders and the tests of identifiers and row order say, and what they are set against."""

_DECODED = "{hits:,} of {people:,} holdout people can be decoded from the release"

PHRASES = {
    "test.in_place": "Values left in row order",
    "counted.in_place": "have their own value in the same row of the release",
    "exposed.in_place": "value left in its row's place",
    "check.decoded": f"{_DECODED}, far more than chance explains: the generator saw them.",
    "check.not_decoded": f"{_DECODED}, which chance explains.",
    "against.close_pairs": "close pairs of real people",
    "against.other_curves": "other groups' curves",
    "against.real_curves": "curves through real people",
    "against.neighbouring_rows": "the same rows paired out of step",
    "against.neighbouring_numbers": "neighbouring numbers",
    "against.shared_values": "values that real people share",
    "against.shared_parts": "words and parts that real people share",
    "against.no_own_values": "nothing: no real value is one person's alone",
}
