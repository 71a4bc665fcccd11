"""Language-independent transcribers: pairs of languages by transcriber and classifier, and fusion.

The grid has hundreds of cells, so it transcribes once and calls the back ends directly.
"""

from collections import Counter
from itertools import combinations

import numpy as np
from protocol import arguments, compare, training_and_test, write_table
from sklearn.model_selection import StratifiedKFold

import tongues
from tongues.backends.classifiers import text_classifier
from tongues.backends.recurrent import Recurrent
from tongues.backends.second_level import SecondLevel
from tongues.backends.token_counts import TokenCounts
from tongues.corpus.cut import Cut
from tongues.corpus.survey import survey
from tongues.execution.cache import FeatureCache
from tongues.execution.parallel import map_with_progress
from tongues.frontends.functionals import FunctionalsFrontEnd
from tongues.systems.tokenizer import UNKNOWN, Tokenizer

TRANSCRIBERS = ("phones", "words", "wav2vec2-words")
FUSED = ("forest", "tree", "svm", "multinomial", "bayes")
CLASSIFIERS = (*FUSED, "knn")
SYSTEMS = {
    "phones, the paper's settings": {"system": "transcript", "preset": "paper"},
    "phones, default": {"system": "transcript", "transcribers": "phones"},
}


def features(front_end, clips):
    front_end.prepare()
    cache = FeatureCache()
    found = list(
        map_with_progress(
            lambda clip: front_end.window_features(Cut((clip,)), cache), clips, front_end.name
        )
    )
    return [[example.features for example in window_features] for window_features in found]


def sequences(name, clips):
    tokenizer = Tokenizer(name)
    windows = features(tokenizer.front_end, clips)
    written = [
        [token for one in own for token in tokenizer.transcript(one).tokens] for own in windows
    ]
    numbers = tokenizer.with_vocabulary(written).encode
    return [numbers(tokens) if tokens else np.array([UNKNOWN]) for tokens in written]


def emobase(clips):
    """Scaled to lie from 0 to 1, as counts would, once the training clips are known."""
    windows = features(FunctionalsFrontEnd("emobase"), clips)
    return np.array(
        [np.mean([w["vector"] for w in own] or np.zeros((1, 988)), 0) for own in windows]
    )


def scores(view, kind, labels, training, test):
    if isinstance(view, np.ndarray):
        low, reach = view[training].min(axis=0), np.ptp(view[training], axis=0).clip(1e-9)
        known, unknown = (((view[rows] - low) / reach).clip(0, 1) for rows in (training, test))
        return text_classifier(kind, known, labels[training]).scores(unknown)
    known, unknown = ([view[row] for row in rows] for rows in (training, test))
    if kind == "rnn":
        network = Recurrent.fit(known, labels[training], max(map(np.max, view)) + 1)
        return np.array([network.scores(sequence) for sequence in unknown])
    counts = TokenCounts.fit(known, order=1, weighted=False)
    return text_classifier(kind, counts(known), labels[training]).scores(counts(unknown).toarray())


def grid(views, kinds, names, is_test, languages, has_text):
    """The accuracy of each view under each classifier, and of each second level, on `languages`."""
    chosen, labels = np.isin(names, languages), np.searchsorted(languages, names)
    training, test = np.flatnonzero(chosen & ~is_test), np.flatnonzero(chosen & is_test)
    cells, outputs = {}, {}
    for name, view in views.items():
        own = [rows[has_text[rows]] if name == "text" else rows for rows in (training, test)]
        for kind in kinds if len(set(labels[own[0]])) == len(languages) and len(own[1]) else ():
            if (name, kind) != ("emobase", "rnn"):
                outputs[name, kind] = scores(view, kind, labels, *own)
                cells[name, kind] = np.mean(outputs[name, kind].argmax(axis=1) == labels[own[1]])
    members = [(name, kind) for name in views if name in TRANSCRIBERS for kind in FUSED]
    held_out = np.zeros((len(training), len(members), len(languages)))
    for rest, fold in StratifiedKFold(3, shuffle=True, random_state=0).split(
        training, labels[training]
    ):
        for column, (name, kind) in enumerate(members):
            held_out[fold, column] = scores(
                views[name], kind, labels, training[rest], training[fold]
            )
    decided = np.stack([outputs[member] for member in members], axis=1)
    for kind in kinds:
        level = SecondLevel.fit(
            kind, "decisions", held_out, labels[training], np.ones(len(training))
        )
        cells["fusion", kind] = np.mean(level.scores(decided).argmax(axis=1) == labels[test])
    return cells


def write_grid(path, grids, kinds):
    """The mean over `grids`."""

    def mean(cell):
        found = [one[cell] for one in grids if cell in one]
        return f"{np.mean(found):.1%}" if found else ""

    names = dict.fromkeys(name for one in grids for name, _ in one)
    write_table(path, ["", *kinds], [[n, *(mean((n, kind)) for kind in kinds)] for n in names])


def first_of_each(clips, most):
    seen = Counter()
    return [clip for clip in clips if seen.update([clip.label]) or seen[clip.label] <= most]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--most-clips", type=int, default=10**6, help="of each language")
    parser.add_argument("--least-seconds", type=float, default=0, help="leave out shorter clips")
    parser.add_argument("--transcribers", nargs="+", default=TRANSCRIBERS, choices=TRANSCRIBERS)
    parser.add_argument(
        "--rnn", action="store_true", help="add the recurrent network, which is slow"
    )
    options = parser.parse_args()
    training, test = training_and_test(options, test_share=0.2)
    extents = survey(training + test)
    training, test = (
        [c for c in own if extents[c].seconds >= options.least_seconds] for own in (training, test)
    )
    training = first_of_each(training, round(0.8 * options.most_clips))
    test = first_of_each(test, round(0.2 * options.most_clips))
    clips, kinds = training + test, (*CLASSIFIERS, "rnn") if options.rnn else CLASSIFIERS

    has_text = np.array([bool(clip.text) for clip in clips])
    names = [*options.transcribers, *["text"] * bool(has_text.any())]
    views = {name: sequences(name, clips) for name in names} | {"emobase": emobase(clips)}
    labels, is_test = np.array([c.label for c in clips]), np.arange(len(clips)) >= len(training)
    languages = sorted(set(labels))
    pairs = {
        "/".join(pair): grid(views, kinds, labels, is_test, pair, has_text)
        for pair in combinations(languages, 2)
    }
    columns = list(dict.fromkeys(cell for one in pairs.values() for cell in one))
    rows = [
        [p, *(f"{one[c]:.2f}" if c in one else "" for c in columns)] for p, one in pairs.items()
    ]
    write_table(options.out / "each-pair.md", ["Pair", *map(", ".join, columns)], rows)
    write_grid(options.out / "pairs.md", pairs.values(), kinds)
    together = grid(views, kinds, labels, is_test, languages, has_text)
    write_grid(options.out / "together.md", [together], kinds)

    model = compare(SYSTEMS, training, test, (3, 10, 30), options.out)["phones, default"]
    pair_scores = [pair.accuracy for pair in tongues.evaluate(model, test).pairs]
    print(f"phones, default: a mean of {np.mean(pair_scores):.1%} over pairs")
    tongues.explain_corpus(model, training).draw(options.out / "phones.png")
