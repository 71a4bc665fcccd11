"""The page of `verify --report`, which is here for the browser."""

import json

import pytest
from corpus_files import clean, put
from playwright.sync_api import expect
from sounds import DATA, EXAMPLES, run, silence, write

import tongues
from tongues import UsageError, Verification
from tongues.batch.decisions import Decisions
from tongues.batch.entries import Entry
from tongues.batch.suspects import SuspectsPage

HOSTILE = '</script><img src=x onerror="document.title=1">' + "long" * 40
PLAYING = "[...document.querySelectorAll('audio')].flatMap((one, n) => one.paused ? [] : [n])"


def test_clips_are_heard_and_decided_by_keyboard_and_the_manifest_follows(browser, tmp_path):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium lets a test download")
    write(tmp_path / "silent.wav", silence(1))
    french, russian, italian = (
        str(EXAMPLES / f"{n}.wav") for n in ("french", "russian", "italian")
    )
    clips = {
        "twice": (french, "fr"),
        "twice-wrong": (french, "ja"),
        "russian": (russian, "ja"),
        "italian": (italian, "ja"),
        "silent": ("silent.wav", "fr"),
        "gone": ("gone.wav", "fr"),
    }
    lines = {
        id: json.dumps({"id": id, "audio_filepath": path, "lang": label, "text": HOSTILE}) + "\n"
        for id, (path, label) in clips.items()
    }
    corpus = put(tmp_path, {"m.json": "".join(lines.values())}) / "m.json"
    command = "verify", corpus, "-m", "fast", "--out", tmp_path / "verdicts.jsonl"
    run(*command, "--report", report := tmp_path / "page.html")

    page, problems = browser.new_page(viewport={"width": 320, "height": 640}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    page.goto(report.as_uri())
    row = {id: page.locator(f"li[data-id={id}]") for id in clips}
    expect(row["twice-wrong"]).to_contain_text("also labelled fr")
    expect(row["gone"]).to_contain_text("No such file")
    expect(row["silent"]).to_contain_text(HOSTILE[:60])
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    keys = {"twice": "k", "twice-wrong": "d", "russian": "r", "gone": "d", "silent": "k"}
    page.keyboard.press("ArrowDown")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    for number in range(len(clips)):
        id = page.evaluate("document.activeElement.dataset.id")
        assert page.evaluate(PLAYING) == ([] if id == "gone" else [min(number, 4)])
        if id in keys:
            page.keyboard.press(keys[id])
            continue
        page.keyboard.type("lKlingon\n")
        expect(row[id].get_by_role("button", pressed=True)).to_have_count(0)
        row[id].get_by_label("New label").fill("")
        page.keyboard.type("span\n")
    page.reload()
    expect(page.get_by_role("status")).to_have_text("6 of 6 decided")
    expect(row["italian"].get_by_label("New label")).to_have_value("Spanish")
    row["italian"].get_by_label("New label").fill("pt")
    row["italian"].get_by_role("button", name="Relabel").click()
    row["gone"].get_by_role("button", name="Drop", pressed=True).click()
    expect(page.get_by_role("status")).to_have_text("5 of 6 decided")
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    page.close()
    assert (saved.name, problems) == ("page-decisions.json", [])

    run(*command, "--decisions", saved, "--clean", tmp_path / "new.json", "--report", report)
    assert (tmp_path / "new.json").read_text() == (
        lines["twice"]
        + lines["russian"].replace('"ja"', '"ru"')
        + lines["italian"].replace('"ja"', '"pt"')
        + lines["silent"]
    )
    assert report.read_text().count("<li ") == 1
    other = put(tmp_path, {"other.csv": "path,language\nb.wav,fr\n"}) / "other.csv"
    with pytest.raises(UsageError, match="no decision is on a clip of this corpus"):
        clean(other, tmp_path / "new.csv", decisions=Decisions([saved]))
    with pytest.raises(UsageError, match="not as a suspects report saves"):
        Decisions([corpus])


@pytest.mark.parametrize("verdict", ["match", "no-speech", "error"])
def test_no_label_is_said_to_be_in_doubt_only_if_all_were_checked(tmp_path, verdict):
    page = SuspectsPage(tongues.load(DATA / "models" / "vq-1.tongues").classes)
    page.add(Entry.of(tmp_path / "a.wav"), [Verification(path="a.wav", verdict=verdict)])
    page.write(tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    assert ("No label is in doubt" in text) == ("a.wav" not in text) == (verdict == "match")
