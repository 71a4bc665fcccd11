"""Data sets that their own libraries wrote, and then read back."""

import json
import pickle
from dataclasses import replace

import datasets
import numpy as np
import pytest
import webdataset
from corpus_files import clean, pack, put
from pyarrow.parquet import read_table
from sounds import DATA, EXAMPLES, RATE, decoded, lasting, prompts, run, write

import tongues
from tongues import CorpusError, UsageError, read_corpus
from tongues.batch.entries import entries_in

lhotse, torch, _ = map(pytest.importorskip, ("lhotse", "torch", "torchcodec"))

QUICK = DATA / "models" / "vq-1.tongues"
SPOKEN = ["fr", "fr", "ru", "ru"]
IDS = ["10", "11", "12", "13"]
SECONDS = 2


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    sounds = [lasting(decoded(prompts(one)[n]), SECONDS) for n, one in enumerate(SPOKEN)]
    files = [write(folder / f"{id}.wav", sound) for id, sound in zip(IDS, sounds, strict=True)]
    long = write(folder / "long.wav", np.concatenate(sounds))
    clips = list(zip(IDS, files, SPOKEN, strict=True))
    put(folder, {"files.csv": "id,path,lang\n" + "".join(f"{i},{f},{s}\n" for i, f, s in clips)})

    columns = {"id": list(map(int, IDS)), "language": SPOKEN, "begin_time": [500.0] * 4}
    columns["audio"] = [{"bytes": file.read_bytes(), "path": file.name} for file in files]
    table = datasets.Dataset.from_dict(columns | {"words": [["a", "b"]] * 4})
    table = table.cast_column("audio", datasets.Audio())
    table.to_parquet(folder / "plain.parquet", batch_size=3)
    classes = datasets.ClassLabel(names=["ru_ru", "fr_fr"])
    coded = table.remove_columns("language").add_column("language", [1, 1, 0, 0])
    coded.cast_column("language", classes).to_parquet(folder / "classes.parquet")
    columns["audio"] = list(map(str, files))
    outside = datasets.Dataset.from_dict(columns).cast_column("audio", datasets.Audio())
    outside.to_parquet(folder / "paths.parquet")

    for name in ("web.tar", "web.tar.gz"):
        with webdataset.TarWriter(str(folder / name)) as shard:
            for id, file, language in clips:
                said = {"json": {"language": language, "snr": 1.5}, "txt": "a b"}
                shard.write({"__key__": id, "wav": file.read_bytes()} | said)

    recordings = lhotse.RecordingSet([lhotse.Recording.from_file(file) for file in files])
    recordings.to_file(folder / "short_recordings.jsonl.gz")
    whole = lhotse.RecordingSet([lhotse.Recording.from_file(long)])
    supervisions = lhotse.SupervisionSet(
        [
            lhotse.SupervisionSegment(id, "long", n * SECONDS, SECONDS, language=language)
            for n, (id, _, language) in enumerate(clips)
        ]
    )
    whole.to_file(folder / "recordings.jsonl.gz")
    supervisions.to_file(folder / "supervisions.jsonl.gz")
    cuts = lhotse.CutSet.from_manifests(whole, supervisions)
    cuts.to_file(folder / "one_cut.jsonl")
    cuts.trim_to_supervisions().to_file(folder / "cuts.jsonl.gz")

    nemo = (
        {"id": id, "audio_filepath": "long.wav", "offset": n * 2.0, "duration": 2.0, "lang": one}
        for n, (id, _, one) in enumerate(clips)
    )
    put(folder, {"nemo.json": "".join(json.dumps(row) + "\n" for row in nemo)})

    for locale, some in (("fr_fr", clips[:2]), ("ru_ru", clips[2:])):
        lines = (f'{id}\t{id}.wav\t"Oh!\toh\to h |\t32000\tFEMALE\n' for id, _, _ in some)
        put(folder / "fleurs" / "data" / locale, {"train.tsv": "".join(lines)})
        audio = {f"train/{file.name}": file.read_bytes() for _, file, _ in some}
        if locale == "fr_fr":
            pack(folder / "fleurs" / "data" / locale / "audio" / "train.tar.gz", audio)
        else:
            put(folder / "fleurs" / "data" / locale / "audio", audio)
    return folder


LABELLED = """
    plain.parquet classes.parquet paths.parquet web.tar web.tar.gz supervisions.jsonl.gz
    cuts.jsonl.gz nemo.json
""".split()


@pytest.mark.parametrize("name", [*LABELLED, "one_cut.jsonl", "fleurs"])
def test_a_format_has_the_clips_of_its_files(sets, name):
    clips = read_corpus(sets / name)
    assert [(clip.id, clip.label[:2]) for clip in clips] == list(zip(IDS, SPOKEN, strict=True))
    for clip, file in zip(clips, read_corpus(sets / "files.csv"), strict=True):
        assert np.array_equal(pickle.loads(pickle.dumps(clip)).mono(), file.mono())


def test_every_format_gets_the_answers_of_its_files_from_worker_processes(sets):
    names = ["files.csv", *LABELLED, "short_recordings.jsonl.gz"]
    paths = [sets / name for name in names] + sorted(sets.glob("fleurs/data/*/train.tsv"))
    paths += [f"file://{sets}/{name}" for name in ("plain.parquet", "web.tar.gz")]
    found = tongues.identify_archive(paths, model=QUICK)
    answers = [replace(one, path=None, start=None, end=None) for one in found]
    assert [one.id for one in answers[:4]] == IDS
    assert len({one.ranking for one in answers}) == 4
    assert answers == answers[:4] * (len(names) + 3)


def test_shards_train_and_evaluate_as_files_do_and_share_their_features(sets, empty_cache):
    options = {"system": "vq", "codebook_size": 4, "folds": 2, "noise": "babble@10"}
    model = tongues.train(sets / "files.csv", **options)
    cached = {*empty_cache.rglob("*")}
    assert tongues.train(sets / "plain.parquet", **options).fingerprint == model.fingerprint
    assert {*empty_cache.rglob("*")} == cached
    shard, files = (tongues.evaluate(model, sets / name) for name in ("web.tar.gz", "files.csv"))
    assert (shard.accuracy, shard.cllr) == (files.accuracy, files.cllr)


def test_the_command_mends_a_shard_that_webdataset_then_reads(tmp_path):
    french, italian = ((EXAMPLES / f"{name}.wav").read_bytes() for name in ("french", "italian"))
    with webdataset.TarWriter(str(shard := tmp_path / "a.tar")) as writer:
        for key, sound in (("right", french), ("wrong", italian)):
            said = {"json": {"language": "French", "snr": 1.5}, "txt": key}
            writer.write({"__key__": key, "wav": sound} | said)
    new = tmp_path / "new.tar.gz"
    status, out, said = run("verify", shard, "-m", "fast", "--json", "--clean", new, "--relabel")
    assert [json.loads(line)["id"] for line in out.splitlines()] == ["right", "wrong"]
    assert (status, "1 kept, 1 relabelled, 0 dropped" in said) == (0, True)
    samples = webdataset.WebDataset(str(new), shardshuffle=False)
    assert [(json.loads(one["json"]), one["txt"], one["wav"]) for one in samples] == [
        ({"language": "French", "snr": 1.5}, b"right", french),
        ({"language": "it", "snr": 1.5}, b"wrong", italian),
    ]


def test_a_cleaned_parquet_file_is_the_same_data_set(sets, tmp_path):
    old = read_table(sets / "plain.parquet")
    new = read_table(clean(sets / "plain.parquet", tmp_path / "a.parquet", "fr", "ru", None, "it"))
    assert (new.equals(old.take([0, 2])), new.schema.metadata) == (True, old.schema.metadata)

    names = ["plain.parquet", "classes.parquet"]
    heard = ["fr", "ru", "en", "ru", "fr", "ru", "ru", "en"]
    clean([sets / name for name in names], tmp_path / "new", *heard, relabel=True)
    plain, coded = (
        datasets.Dataset.from_parquet(str(tmp_path / "new" / name), cache_dir=tmp_path)
        for name in names
    )
    assert list(plain["language"]) == heard[:4]
    assert coded.features["language"].names == ["ru_ru", "fr_fr", "en"]
    assert list(coded["language"]) == [1, 0, 0, 2]
    assert coded.features["audio"] == datasets.Audio()
    for one in (plain, coded):
        assert one.data.table.drop("language").equals(old.drop("language"))


@pytest.mark.parametrize("name", ["supervisions.jsonl.gz", "cuts.jsonl.gz", "one_cut.jsonl"])
def test_lhotse_reads_its_cleaned_manifests(sets, tmp_path, name):
    def records(path):
        return [one.to_dict() for one in lhotse.load_manifest(path)]

    old = records(sets / name)
    dropped = clean(sets / name, tmp_path / name, "fr", "ru", "ru", "ru")
    if name == "one_cut.jsonl":
        assert dropped.read_text() == ""
    else:
        assert records(dropped) == [old[0], *old[2:]]
    mended = clean(sets / name, tmp_path / f"2{name}", "fr", "ru", "ru", "ru", relabel=True)
    [one for record in old for one in record.get("supervisions", [record])][1]["language"] = "ru"
    assert records(mended) == old


def test_a_format_without_labels_drops_what_it_cannot_relabel(sets, caplog):
    table = sets / "fleurs" / "data" / "fr_fr" / "train.tsv"
    new = clean(table, table.with_name("clean.tsv"), "ru", "fr", relabel=True)
    assert new.read_text() == table.read_text().splitlines(keepends=True)[1]
    assert [clip.path.name for clip in read_corpus(new)] == ["train/11.wav"]
    recordings, new = sets / "short_recordings.jsonl.gz", sets / "kept.jsonl.gz"
    clean(recordings, new, *SPOKEN, expect="ru", relabel=True)
    assert list(lhotse.load_manifest(new).ids) == IDS[2:]
    assert caplog.text.count("has no place for a new label") == 2


def test_a_cut_is_the_audio_that_lhotse_loads(sets, tmp_path):
    sides = np.stack([decoded(sets / "10.wav"), decoded(sets / "12.wav")])
    recording = lhotse.Recording.from_file(write(tmp_path / "call.wav", sides))
    right = lhotse.MonoCut("right", 0.5, 1, channel=1, recording=recording)
    piped = lhotse.AudioSource("command", [0, 1], f"touch {tmp_path}/ran")
    others = replace(right, id="piped", recording=replace(recording, sources=[piped]))
    cuts = [right, right.perturb_speed(1.25), recording.to_cut(), others, right.mix(right)]
    lhotse.CutSet(cuts).to_file(tmp_path / "cuts.jsonl.gz")
    *good, command, mixed = entries_in([tmp_path / "cuts.jsonl.gz"])
    assert [(one.start, one.end, one.channel) for one in good] == [
        (0.5, 1.5, 1),
        (0.5, 1.5, 1),
        (0, None, None),
    ]
    heard = tongues.Clip(good[0].location, "", start=0.5, end=1.5, channel=1).mono()
    assert np.array_equal(heard, right.load_audio()[0])
    assert ("never run" in command.problem, "MixedCut" in mixed.problem) == (True, True)
    with pytest.raises(CorpusError, match="give its supervisions or cuts"):
        read_corpus(sets / "recordings.jsonl.gz")


@pytest.fixture(scope="module")
def table(sets):
    return datasets.Dataset.from_parquet(str(sets / "plain.parquet"), cache_dir=sets)


def test_python_takes_the_audio_values_of_datasets(sets, table):
    model, decoder = tongues.load(QUICK), table[0]["audio"]
    expected = replace(model.identify(sets / "10.wav"), path="10.wav")
    # Before version 4, `datasets` decoded to this.
    old = {"path": "10.wav", "array": decoder["array"].astype(float), "sampling_rate": RATE}
    undecoded = table.cast_column("audio", datasets.Audio(decode=False))[0]["audio"]
    tensors = old | {"array": torch.tensor(old["array"]), "sampling_rate": torch.tensor(RATE)}
    for value in (decoder, old, undecoded, tensors):
        assert [model.identify(value), *model.identify_all(value)] == [expected] * 2
    assert model.identify({"bytes": None, "path": str(sets / "10.wav")}).ranking == expected.ranking
    assert [one.path for one in model.identify_all(table["audio"])] == [f"{id}.wav" for id in IDS]
    with pytest.raises(UsageError, match="a batch"):
        model.identify(torch.utils.data.default_collate([old, old]))


def test_a_model_that_is_in_use_works_in_map_and_in_a_data_loader(table):
    model = tongues.load("fast")

    def best(row):
        return {"best": model.identify(row["audio"]).ranking[0].language}

    expected = [best(row)["best"] for row in table]
    assert expected[0] != expected[2]
    assert list(table.map(best, num_proc=2, keep_in_memory=True)["best"]) == expected
    # Only a fork inherits the model's running threads, which is the hazard.
    loader = torch.utils.data.DataLoader(
        table, None, num_workers=2, collate_fn=best, timeout=60, multiprocessing_context="fork"
    )
    assert [row["best"] for row in loader] == expected


def test_whisper_codes_are_those_that_faster_whisper_accepts(model):
    accepted = {*pytest.importorskip("faster_whisper.tokenizer")._LANGUAGE_CODES}
    codes = {tongues.whisper_code(one, large_v3=True) for one in model.languages}
    assert codes == accepted - {"nn"} | {None}
    given = ["fil", "jv", "Norwegian", "pt-BR", "arz", "yue", "zu", "hi+ur", None]
    expected = ["tl", "jw", "no", "pt", "ar", "zh", None, None, None]
    assert list(map(tongues.whisper_code, given)) == expected
