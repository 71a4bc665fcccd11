import importlib
import subprocess
import sys

import numpy as np
import pytest
from sounds import EXAMPLES, PROMPTS

RECIPES = EXAMPLES.parent / "recipes"


@pytest.mark.parametrize(
    ("recipe", "made"),
    [
        ("prlm", {"accuracy.md", "floor.md", "floor.png"}),
        ("vq", {"accuracy.md", "report.html", "sounds.md", "sounds.png", "units.png"}),
        (
            "pca_lda",
            {"accuracy.png", "noisy-paper.md", "clean-default-confusion-0.2.png", "systems.md"},
        ),
    ],
)
def test_a_papers_recipe_runs_on_any_corpus(recipe, made, tmp_path):
    command = [sys.executable, RECIPES / "papers" / f"{recipe}.py", PROMPTS, "--languages", "it,ru"]
    subprocess.run([*command, "--out", tmp_path], check=True)
    assert made <= {path.name for path in tmp_path.iterdir()}


def test_the_built_in_recipe_reads_fleurs_and_cml_tts_as_distributed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(RECIPES / "builtin")
    read_public = importlib.import_module("corpora").read_public
    for locale in ("cmn_hans_cn", "nb_no", "es_419"):
        (folder := tmp_path / "fleurs" / "data" / locale / "audio" / "train").mkdir(parents=True)
        for number in range(3):
            (folder / f"{number}.wav").touch()
    labels = [clip.label for clip in read_public(tmp_path / "fleurs", most_each=2)]
    assert labels == np.repeat(["zh", "es", "no"], 2).tolist()

    (folder := tmp_path / "cml" / "cml_tts_dataset_polish_v0.1").mkdir(parents=True)
    (folder / "train.csv").write_text(
        "wav_filename|transcript|client_id\ntrain/audio/7/1.wav|Tak|7\n"
    )
    (clip,) = read_public(tmp_path / "cml", most_each=2)
    assert (clip.path, clip.label, clip.speaker) == (
        folder / "train/audio/7/1.wav",
        "pl",
        "polish-7",
    )
