"""The classical systems fused by their scores, beside each member trained on the same cuts."""

from protocol import arguments, compare, training_and_test

NOISE = {
    "noise": ["speed@0.85..0.95", "speed@1.05..1.15", "white@10..25"],
    "small_corpus_noise": [],
}
PHONES = [{"system": one, "transcribers": "phones"} for one in ("prlm", "transcript")]
UNITS = {"system": "transcript", "transcribers": "units"}
SYSTEMS = {
    "gmm": {"system": "gmm", **NOISE},
    "prlm, phones": {**PHONES[0], **NOISE},
    "prlm, letters": {"system": "prlm", **NOISE},
    "transcript, letters": {"system": "transcript", **NOISE},
    "fusion of those": {"system": "fusion"},
    "fusion without wav2vec2": {
        "system": "fusion",
        "members": ["gmm", "vq", *PHONES, UNITS],
    },
}

if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    compare(SYSTEMS, *training_and_test(options, test_share=0.25), (), options.out)
