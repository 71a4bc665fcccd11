"""Mixtures on shifted delta cepstra: accuracy on 3, 10, 30 and 60 s of speech."""

from protocol import arguments, compare, training_and_test

PAPER = {"system": "gmm", "preset": "paper"}
SYSTEMS = {
    "paper, 12-1-3-7": PAPER,
    "paper, 7-1-3-7": {**PAPER, "front_end": {"shifted_deltas": "7-1-3-7"}},
    "MAP from 512": {
        "system": "gmm",
        "method": "map",
        "components": 512,
        "relevance": 16,
        "noise": [],
    },
    "gmm default": {"system": "gmm"},
    "whisper": {},
}

if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    compare(SYSTEMS, *training_and_test(options, test_share=0.25), (3, 10, 30, 60), options.out)
