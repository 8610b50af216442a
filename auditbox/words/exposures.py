"""What the annex says of a member."""

PHRASES = {
    "exposed.exact": "exact copy",
    "exposed.all_but_one_column": "copied in all but one column",
    "exposed.near": "near-copy",
    "exposed.singled_out": "singled out",
    "exposed.linked": "linked",
    "exposed.guessed": "rare value of {column} guessed",
    "exposed.identifier": "identifier or text in {column}",
    "exposed.decoded": "decoded",
    "exposed.stands_out": "stands out as a member",
}
