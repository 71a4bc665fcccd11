"""Whether the back end harms what Whisper small gets right alone, and languages a model lacks."""

from functools import cache

import langcodes
import numpy as np
from common import accuracy, answers, arguments, guesses, share

import tongues
from tongues.corpus.cut import Cut
from tongues.execution.cache import FeatureCache
from tongues.execution.parallel import parallel_map
from tongues.frontends.whisper.frontend import WhisperFrontEnd

PUBLISHED = WhisperFrontEnd("small", frame_rate=50)
SPOKEN = PUBLISHED.network.spoken_languages
MOST_SPOKEN = 20


@cache
def speakers(label):
    return langcodes.Language.get(label, normalize=False).speaking_population()


def whispers_guess(clip):
    windows = PUBLISHED.window_features(Cut((clip,)), features)
    return SPOKEN[np.argmax(sum(one.features["logits"] for one in windows))] if windows else None


def mean_recalls(found, clips):
    labels = np.array([clip.label for clip in clips])
    recalls = {label: np.mean((found == labels)[labels == label]) for label in set(labels)}
    weighted = np.average([*recalls.values()], weights=[*map(speakers, recalls)])
    return f"mean recall {np.mean([*recalls.values()]):.1%}, weighted by speakers {weighted:.1%}"


def beside_whisper():
    everything = [clip for clips in tests.values() for clip in clips]
    largest = sorted(set(SPOKEN), key=speakers)[-MOST_SPOKEN:]
    sets = {name: tests[name] for name in ("voxlingua", "indic-studio", "learners")} | {
        "malayalam, both lists": tests["malayalam"] + read("malayalam/train.csv"),
        "the most spoken languages": [clip for clip in everything if clip.label in largest],
        "Spanish of voxlingua": [clip for clip in tests["voxlingua"] if clip.label == "es"],
    }
    PUBLISHED.prepare()
    for title, clips in sets.items():
        sides = {name: guesses(tongues.load(name), clips) for name in options.models}
        sides["Whisper small"] = list(parallel_map(whispers_guess, clips))
        for name, found in sides.items():
            recalls = mean_recalls(np.array(found), clips)
            print(f"{title}, {name}: {accuracy(found, clips)}; {recalls}", flush=True)


def lacking():
    model = tongues.load(options.lacking)
    clips = [clip for clip in tests["commonvoice"] if clip.label not in model.languages]
    found = answers(model, clips)
    print("it lacks", *sorted({clip.label for clip in clips}))
    print(f"named at 0.9 or more: {share([(one.confidence or 0) >= 0.9 for one in found])}")
    print(f"no language: {share([one.language is None for one in found])}")
    turned_away = [one.status == "other-language" for one in answers(model, tests["voxlingua"])]
    print(f"voxlingua turned away: {share(turned_away)}")


def read(manifest):
    return tongues.read_corpus(options.speech / manifest)


parser = arguments(__doc__)
parser.add_argument("--models", nargs="+", default=["balanced"])
parser.add_argument("--lacking", help="measure only this model, which was fitted `--without` some")
options = parser.parse_args()
features = FeatureCache()
names = ("voxlingua", "commonvoice", "indic-studio", "learners", "malayalam")
tests = {name: read(f"{name}/test.csv") for name in names}
if options.lacking:
    lacking()
else:
    beside_whisper()
