"""ONNX Runtime sessions, set up alike for every network."""

import os
from functools import cache
from pathlib import Path

from tongues.errors import ModelError

# Otherwise it reports to Microsoft, and keeps an identifier on disk. It looks only when imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()

type Session = onnxruntime.InferenceSession


def open_session(graph: Path, *, threads: int, unsigned_weights: bool = False) -> Session:
    """`unsigned_weights` takes slower int8 kernels, which are exact on every processor."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Every input has a new length, so a memory plan for one would never be used again.
    options.enable_mem_pattern = False
    # Idle threads must not spin on cores that decoding or another network needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
    _share_one_arena()
    options.add_session_config_entry("session.use_env_allocators", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise ModelError(
            f"ONNX Runtime {onnxruntime.__version__} cannot run {graph}: {error}"
        ) from error


@cache
def _share_one_arena() -> None:
    """One pool of working memory for all our networks, and not one each."""
    kind, place = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    growth = onnxruntime.OrtArenaCfg({})
    onnxruntime.create_and_register_allocator(
        onnxruntime.OrtMemoryInfo("Cpu", kind, 0, place), growth
    )
