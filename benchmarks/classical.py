"""The classical systems' speed and memory, beside scikit-learn and librosa."""

import csv
import sys
import tempfile
import warnings
from pathlib import Path

import librosa
import numpy as np
from common import TONGUES, announce_machine, arguments, process_cost, timed
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tongues
from tongues.backends.mixture import fit_mixture
from tongues.corpus.survey import survey
from tongues.frontends.cepstra import CepstraFrontEnd

sys.path.append(str(Path(__file__).parents[1] / "recipes" / "papers"))
from pca_lda import functionals, guesses_by_components
from protocol import split_by_clip

FOUR = ["en", "es", "fr", "de"]
STEPS = 11


def report(what: str, ours: float, theirs: float, detail: str = "") -> None:
    print(
        f"{what}: {ours:.3f} s; peer {theirs:.3f} s; {theirs / ours:.1f} times as fast{detail}",
        flush=True,
    )


def cepstra(clips: list[np.ndarray]) -> None:
    """13 cepstra of 40 filters, every 10 ms at 16 kHz."""
    ours = CepstraFrontEnd(
        16_000, hop_seconds=0.01, fft_size=512, filters=40, high_hertz=8000, cepstra=13
    )
    settings = {
        "sr": 16_000,
        "n_mfcc": 13,
        "n_fft": 512,
        "win_length": 400,
        "hop_length": 160,
        "n_mels": 40,
    }
    ways = (
        ours.extract,
        lambda clip: librosa.feature.mfcc(y=librosa.effects.preemphasis(clip), **settings),
    )
    report("cepstra", *(min(timed(list, map(way, clips))[1] for _ in range(3)) for way in ways))


def mixtures(clips: list[np.ndarray], components: int) -> None:
    """The paper's 84 values, in float32 on both sides. A fifth of the clips is held out."""
    front_end = CepstraFrontEnd(static=False, shifted_deltas="12-1-3-7")
    arrays = [front_end.extract(clip)["frames"] for clip in clips]
    training, test = np.vstack([a for n, a in enumerate(arrays) if n % 5]), np.vstack(arrays[::5])
    peer = GaussianMixture(
        components, covariance_type="diag", max_iter=STEPS, tol=0, reg_covar=1e-3, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, theirs = timed(peer.fit, training)
    mixture, ours = timed(
        lambda: fit_mixture(lambda: [training], components, steps=STEPS, variance_floor=0.01)
    )
    report(f"training {components} components on {len(training)} frames", ours, theirs)
    (our_logs, ours), (their_logs, theirs) = (
        timed(mixture.log_likelihoods, training),
        timed(peer.score_samples, training),
    )
    fits = f"{our_logs.mean():.2f} against {their_logs.mean():.2f}"
    held_out = f"{mixture.log_likelihoods(test).mean():.2f} against {peer.score(test):.2f}"
    report("scoring them", ours, theirs, f"; log-likelihood {fits}, held out {held_out}")


def grid(clips: list[tongues.Clip]) -> None:
    """A column of the grid. The peer's first, middle and last cells are timed."""
    vectors, (_, labels) = (
        functionals(clips, None),
        np.unique([c.label for c in clips], return_inverse=True),
    )
    training, test = split_by_clip(labels, 0.2)
    guesses, ours = timed(
        guesses_by_components, vectors[training], labels[training], vectors[test], 0, 0
    )
    cells, costs = [cell for cell in guesses if cell != "all"], []
    for cell in (cells[0], cells[len(cells) // 2], cells[-1]):
        pipeline = make_pipeline(
            StandardScaler(), PCA(cell, svd_solver="full"), LinearDiscriminantAnalysis()
        )
        costs.append(timed(pipeline.fit, vectors[training], labels[training])[1])
        theirs = pipeline.score(vectors[test], labels[test])
        print(f"{cell} components: {np.mean(guesses[cell] == labels[test]):.2%}; peer {theirs:.2%}")
    report(f"a column of {len(cells)} cells", ours, np.mean(costs) * len(cells))


def an_hour(manifests: list[Path]) -> None:
    """The whole command, on an hour of four languages."""
    clips = [clip for clip in tongues.read_corpus(manifests) if clip.label in FOUR]
    clips = [clips[index] for index in np.random.default_rng(0).permutation(len(clips))]
    elapsed = np.cumsum([extent.seconds for extent in survey(clips).values()])
    rows = [
        (c.path.resolve(), c.label, c.speaker) for c in clips[: np.searchsorted(elapsed, 3600) + 1]
    ]
    with tempfile.TemporaryDirectory() as folder:
        with open(manifest := f"{folder}/hour.csv", "w", newline="") as file:
            csv.writer(file).writerows([("path", "language", "speaker"), *rows])
        train = [*TONGUES, "train", manifest, "--system", "gmm", "--folds", 2]
        for preset in ("default", "paper"):
            cost = process_cost(*train, "--preset", preset, "--out", f"{folder}/model.tongues")
            print(f"training gmm, {preset}, on an hour: {cost}")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("studio", type=Path, help="the manifest that debian_corpus.py writes")
    options = parser.parse_args()
    announce_machine()
    manifests = [
        options.speech / name / "train.csv" for name in ("commonvoice", "fleurs", "librivox")
    ]
    french = [clip.mono() for clip in tongues.read_corpus(manifests) if clip.label == "fr"]
    cepstra(french)
    for components in (256, 2048):
        mixtures(french, components)
    grid(tongues.read_corpus(options.studio))
    an_hour(manifests)
