import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from faults import misbehave

from tongues.errors import WorkerError
from tongues.execution.allowance import quota
from tongues.execution.job import Job
from tongues.execution.workers import Workers

JOB = Job.of(misbehave)


@pytest.fixture
def workers():
    with closing(Workers(patience=0.3)) as workers:
        yield workers


@pytest.mark.parametrize(
    ("how", "message"),
    [("crash", "crashed"), ("hang", "hung"), ("hold the GIL", "crashed"), ("raise", "KeyError")],
)
def test_a_bad_item_costs_only_itself(workers, how, message):
    with ThreadPoolExecutor(3) as pool:
        before, bad, after = (pool.submit(workers.run, JOB, item) for item in ("slow", how, "slow"))
    with pytest.raises(WorkerError, match=message):
        bad.result()
    assert before.result() > 0
    assert after.result() > 0


def test_one_process_serves_many_items_and_ends_with_its_owner(workers):
    (process,) = {workers.run(JOB, "") for _ in range(5)}
    workers.close()
    assert not psutil.pid_exists(process)


def test_work_that_is_withdrawn_stops(workers):
    threading.Timer(0.5, (unwanted := threading.Event()).set).start()
    with pytest.raises(WorkerError, match="withdrawn"):
        workers.run(JOB, "until withdrawn", unwanted)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "max 100000"}, math.inf),
        ({"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_a_containers_quota_is_found(tmp_path, files, expected):
    for name, text in (files | {"own": "0::/a/b"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert quota(tmp_path, tmp_path / "own") == expected
