"""Codebooks: accuracy on 5, 2 and 1 s of speech, syllables' votes, and the sounds that count."""

from protocol import arguments, compare, training_and_test, write_table

import tongues

PAPER = {"system": "vq", "preset": "paper"}
SYSTEMS = {
    "paper": PAPER,
    "paper, unit votes": {**PAPER, "decision": "votes"},
    "paper, key sounds": {**PAPER, "decision": "key-sounds"},
    "vq default": {"system": "vq"},
    "whisper": {},
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument(
        "--labels", action="store_true", help="a label file lies beside each test recording"
    )
    options = parser.parse_args()
    training, test = training_and_test(options, test_share=0.4)
    model = compare(SYSTEMS, training, test, (5, 2, 1), options.out)["paper"]

    tongues.explain(model, test[0].path, end=5, labels=options.labels).draw(
        options.out / "units.png"
    )
    report = tongues.explain_corpus(model, test, labels=options.labels)
    report.draw(options.out / "sounds.png")
    rows = [
        (language, " ".join(one.name for one in sounds))
        for language, sounds in report.sounds.items()
    ]
    write_table(options.out / "sounds.md", ["Language", "Sounds that contribute most"], rows)
    print(f"{report.unit_accuracy:.1%} of {report.units} single units are right.")
