import json
from contextlib import closing
from contextvars import copy_context
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from faults import FailingSystem
from sounds import DATA, EXAMPLES, silence, speech, write

import tongues
from tongues.execution import watch
from tongues.server import tasks
from tongues.server.app import make_app
from tongues.server.limits import Limits
from tongues.server.schemas import LiveOptions
from tongues.server.service import Service
from tongues.server.tasks import Task, perform


def failing(error):
    model = tongues.load(DATA / "models" / "vq-1.tongues")
    (stage,) = model.stages
    system = FailingSystem(stage.system, error)
    return {"quick": replace(model, stages=(replace(stage, system=system),))}


def test_a_bug_in_a_worker_is_a_server_error_whose_traceback_is_logged(caplog):
    models = failing(RuntimeError("a secret"))
    with closing(Service(models, Limits(1, 10**7, 600, 4, 1))) as service:
        client = TestClient(make_app(service, None, (), "0", LiveOptions()), "http://localhost")
        reply = client.post("/v1/identify", content=(EXAMPLES / "french.wav").read_bytes())
    assert (reply.status_code, "secret" in reply.text) == (500, False)
    assert "faults.py" in caplog.text


def test_extras_stay_with_their_result_when_an_earlier_channel_fails(tmp_path):
    path = write(tmp_path / "film.mkv", np.stack([silence(4), speech("ru", 4)]), silence(2) + 0.5)
    models = failing(tongues.AudioError("it is damaged"))
    options = {"channels": True, "include": ["peaks", "answer"], "most_seconds": 99}
    failed, good = perform(models, Task("timeline", path, "quick", **options))
    assert (failed["error"], "peaks" in failed) == ("it is damaged", False)
    assert (good["track"], good["answer"]["seconds"]) == (1, 2)
    assert max(good["peaks"]) > 0


def test_progress_rises_and_a_cancelled_timeline_stops_though_its_audio_is_read(
    tmp_path, monkeypatch
):
    models = {"quick": tongues.load(DATA / "models" / "vq-1.tongues")}
    path, notes = write(tmp_path / "call.wav", speech("fr", 40)), tmp_path / "notes"
    task = Task("timeline", path, "quick", most_seconds=99, progress=notes)
    notes.touch()
    perform(models, task)
    done = [json.loads(line)["done"] for line in notes.read_text().splitlines()]
    assert done == sorted(set(done))
    assert (len(done) > 3, done[0], round(done[-1])) == (True, 0, 40)

    def cancel(_notes, _track, _channel, done, _seconds):
        watching.is_cancelled = done > 0

    monkeypatch.setattr(tasks, "write_progress", cancel)
    (context := copy_context()).run(watch.current.set, watching := watch.Watch())
    with pytest.raises(watch.Cancelled):
        context.run(perform, models, task)
