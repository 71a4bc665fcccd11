import csv
import io

import av
import pytest

import tongues
from tongues import Segment, Timeline
from tongues.exports.texts import timeline_text

HOSTILE = "=<b>a --> b</b>"
TIMELINE = Timeline(
    path="=my film.mkv",
    track=0,
    status="ok",
    seconds=3700,
    peaks=(0.1, 1.0, 0.5),
    segments=(
        Segment(0.5, 59.9996, "de", "German", 0.98),
        Segment(61, 62, None, None, 0.9),
        Segment(3599, 3661.25, HOSTILE, HOSTILE, 0.5),
    ),
)


@pytest.mark.parametrize("extension", ["srt", "vtt"])
def test_ffmpeg_reads_the_subtitles_at_their_times(tmp_path, extension):
    tongues.save_timeline(TIMELINE, path := tmp_path / f"film.{extension}")
    with av.open(path) as container:
        cues = [packet for packet in container.demux() if packet.size]
    times = [float(t * cue.time_base) for cue in cues for t in (cue.pts, cue.pts + cue.duration)]
    assert times == [0.5, 60, 61, 62, 3599, 3661.25]
    assert bytes(cues[0]) == b"German (de)"
    assert b"<" not in bytes(cues[2])


def test_rttm_and_audacity_keep_their_columns():
    lines = [line.split(" ") for line in timeline_text(TIMELINE, "rttm").splitlines()]
    assert {len(line) for line in lines} == {10}
    assert lines[1] == "SPEAKER =my_film 1 61.000 1.000 <NA> <NA> und 0.9000 <NA>".split()
    assert timeline_text(TIMELINE, "audacity").splitlines()[0] == "0.500000\t59.999600\tde"


def test_names_stay_text_in_a_spreadsheet():
    rows = list(csv.DictReader(io.StringIO(timeline_text(TIMELINE, "csv"))))
    assert (rows[2]["path"], rows[2]["language"]) == ("'=my film.mkv", f"'{HOSTILE}")


def test_a_picture_is_drawn_and_an_unknown_format_refused(tmp_path):
    tongues.save_timeline(TIMELINE, tmp_path / "film.svg")
    assert "German 48%" in (tmp_path / "film.svg").read_text()
    with pytest.raises(tongues.UsageError, match="must end in"):
        tongues.save_timeline(TIMELINE, tmp_path / "film.wav")
