"""The recurrent network on wav2vec2's letters, beside the systems that count their n-grams."""

from protocol import arguments, compare, training_and_test

SYSTEMS = {
    "prlm": {"system": "prlm"},
    "transcript": {"system": "transcript"},
    "recurrent network": {"system": "transcript", "classifier": "rnn"},
}

if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    compare(SYSTEMS, *training_and_test(options, test_share=0.2), (), options.out)
