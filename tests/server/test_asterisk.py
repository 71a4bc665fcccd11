"""The manual's dial plan, on a real Asterisk."""

import os
import re
import shutil
import subprocess
import time

import numpy as np
import pytest
from serving import serving
from sounds import EXAMPLES, silence, speech, write

ASTERISK = os.environ.get("TONGUES_TEST_ASTERISK") or shutil.which("asterisk")
MODULES = """app_chanspy app_originate app_playback app_softhangup bridge_simple chan_audiosocket
format_wav func_curl func_env func_json func_math func_uuid pbx_config pbx_spool
res_audiosocket res_curl res_timing_pthread""".split()


@pytest.mark.skipif(not ASTERISK, reason="asterisk is not on PATH")
def test_the_manuals_dial_plan_routes_a_quiet_caller(tmp_path):
    write(tmp_path / "prompt.wav", speech("en", 1.5), rate=8000)
    write(tmp_path / "reply.wav", np.concatenate([silence(2), speech("fr", 8) / 30]), rate=8000)
    (tmp_path / "modules.conf").write_text(
        "\n".join(["[modules]", *(f"load={m}" for m in MODULES)])
    )
    places = (f"ast{name}dir={tmp_path}" for name in ("etc", "db", "key", "spool", "run", "log"))
    (tmp_path / "asterisk.conf").write_text("\n".join(["[directories]", *places]))
    (tmp_path / "outgoing").mkdir()
    (tmp_path / "outgoing" / "call").write_text(
        f"Channel: Local/s@language/n\nApplication: Playback\nData: {tmp_path}/reply\n"
    )
    manual = (EXAMPLES.parent / "docs" / "calls.md").read_text("utf-8")
    plan, queue = re.search(r"```ini\n(.*?)```", manual, re.DOTALL)[1], tmp_path / "queue"
    with serving(tmp_path, "-m", "fast", "--audiosocket", 0, "-l", "en,fr,ru") as server:
        for given, own in {
            "8000": server.address[1],
            "9092": server.audiosocket[1],
            "how-can-we-help": tmp_path / "prompt",
            "Queue(support-${SPOKEN})": f"Set(FILE({queue})=${{SPOKEN}})\n same => n,Wait(60)",
        }.items():
            plan = plan.replace(given, str(own))
        (tmp_path / "extensions.conf").write_text(plan)
        with subprocess.Popen([ASTERISK, "-fvvv", "-C", tmp_path / "asterisk.conf"]) as asterisk:
            try:
                deadline = time.monotonic() + 60
                while not (queue.exists() and queue.read_text()):
                    assert time.monotonic() < deadline
                    time.sleep(0.1)
                assert queue.read_text() == "fr"
                server.wait_until_open("streams", 0)
            finally:
                asterisk.kill()
