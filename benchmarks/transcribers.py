"""The transcribers beside their bare recognisers, the n-grams' cost, and phones beside Whisper."""

import numpy as np
import torch
from common import announce_machine, arguments, timed
from transformers import Wav2Vec2ForCTC

import tongues
from tongues.backends.ngrams import NGrams, ngram_codes
from tongues.corpus.cut import Cut
from tongues.execution.parallel import parallel_map
from tongues.execution.threads import limit_threads, thread_limit
from tongues.frontends.transcribers import sphinx, wav2vec2
from tongues.frontends.transcribers.frontend import RecogniserFrontEnd
from tongues.frontends.transcribers.transcript import Transcript
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.systems.tokenizer import Tokenizer
from tongues.units import duration

speech = arguments(__doc__).parse_args().speech
announce_machine()
clips = tongues.read_corpus(speech / "commonvoice/train.csv")[::36]
windows = [window.samples for clip in clips for window in Cut((clip,)).windows()]
torch.set_num_threads(1)
network = Wav2Vec2ForCTC.from_pretrained(wav2vec2.STORED.network.repository)


def bare_sphinx(unit):
    return lambda samples: sphinx.recognise(
        (unit, (samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    )


@torch.inference_mode()
def bare_wav2vec2(samples):
    return network(torch.tensor((samples - samples.mean()) / samples.std())[None]).logits.argmax(-1)


def on_every_core(front_end, chosen):
    """The features, and the seconds of speech that a core gets through in a second."""
    front_end.prepare()
    list(parallel_map(front_end.extract, chosen[:4]))
    features, taken = timed(lambda: list(parallel_map(front_end.extract, chosen)))
    return features, sum(map(duration, chosen)) / taken / thread_limit()


BARE = {
    "wav2vec2-letters": bare_wav2vec2,
    "words": bare_sphinx("words"),
    "phones": bare_sphinx("phones"),
}
for name, bare in BARE.items():
    chosen = windows if name == "phones" else windows[::3]
    bare(chosen[0])
    with limit_threads(1):
        alone = sum(map(duration, chosen)) / timed(list, map(bare, chosen))[1]
    features, ours = on_every_core(RecogniserFrontEnd(name), chosen)
    print(f"{name}: {ours:.1f} times real time on each core; bare {alone:.1f}; {ours / alone:.2f}")


def train_and_score():
    transcripts = [Transcript.from_features(one).tokens for one in features]
    sequences = list(map(Tokenizer("phones").with_vocabulary(transcripts).encode, transcripts))
    model = NGrams.fit(sequences, np.arange(len(sequences)) % 7, 7, order=3)
    return [model.interpolated(ngram_codes([one])[0], 100).sum(axis=0) for one in sequences]


share = timed(train_and_score)[1] / (sum(map(duration, windows)) / ours)
print(f"trigrams, trained and scored clip by clip: {share:.2%} of the recogniser's time")
print(f"whisper small: {on_every_core(WhisperFrontEnd(), windows)[1]:.1f} on each core")

languages = "br,cv,kab,rw,sah,ca,eu,fy,cy,eo"
members = ["whisper", {"system": "prlm", "transcribers": "phones"}]
for options in ({}, {"system": "fusion", "members": members, "noise": []}):
    corpus = speech / "commonvoice/train.csv"
    held = tongues.train(corpus, languages=languages, **options).held_out
    print(f"{options.get('system', 'whisper')}: {held.correct} of {held.clips} held-out clips")
