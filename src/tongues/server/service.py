"""Taking a request from its upload to its results, within the limits."""

import asyncio
import logging
import re
import struct
import tempfile
import threading
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from tongues.decide.stream import Stream
from tongues.errors import TooLongError, UnexpectedError, UsageError, WorkerError
from tongues.execution.threads import limit_threads
from tongues.execution.workers import Workers
from tongues.models.model import Model
from tongues.server.limits import LARGE_BYTES, SHORT_SECONDS, Limits, Semaphore, busy
from tongues.server.schemas import LiveOptions
from tongues.server.tasks import Task, perform, warm
from tongues.server.uploads import Upload, receive_upload, stated_size
from tongues.units import SAMPLE_RATE

# Of 16-bit mono at 16 kHz and unknown length. It keeps raw samples from passing for another format.
_WAV_FORMAT = struct.pack("<IHHIIHH", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16)
_WAV_HEADER = b"RIFF\xff\xff\xff\xffWAVEfmt " + _WAV_FORMAT + b"data\xff\xff\xff\xff"

log = logging.getLogger("tongues")


class Service:
    def __init__(self, models: Mapping[str, Model], limits: Limits) -> None:
        self.models, self.limits = models, limits
        self.requests = Semaphore(limits.requests, "requests")
        self.streams = Semaphore(limits.streams, "streams")
        self._large = Semaphore(limits.large_requests, "large uploads")
        self._long = Semaphore(limits.large_requests, "long recordings")
        self._workers = Workers(partial(perform, models))
        self._short_lane = ThreadPoolExecutor(limits.cores)
        self._long_lane = ThreadPoolExecutor(limits.cores)
        self.stream_lane = ThreadPoolExecutor(limits.cores)
        self.ending_lane = ThreadPoolExecutor(limits.cores)
        """A stream's end may take a second, which the others must not wait for."""

    def start(self) -> None:
        """Files are decoded in worker processes. Streams need no decoder, and are heard here."""
        warming = [self._short_lane.submit(self._run, None, None) for _ in range(self.limits.cores)]
        with limit_threads(1):
            warm(self.models)
        for future in warming:
            future.result()

    def close(self) -> None:
        self._workers.close()

    def model_named(self, name: str | None) -> str:
        if name and name not in self.models:
            raise UsageError(f"the server has no model {name!r}: use {', '.join(self.models)}")
        return name or next(iter(self.models))

    def stream(self, options: LiveOptions, **form: Any) -> Stream:
        """`form` is that of its audio."""
        return self.models[self.model_named(options.model)].stream(
            languages=options.candidates,
            groups=options.groups,
            confidence=options.confidence,
            deadline=options.deadline,
            start=options.start,
            **form,
        )

    @asynccontextmanager
    async def received(
        self, request: Request, field_name: str, *, is_pcm: bool = False
    ) -> AsyncIterator[tuple[Path, Upload]]:
        """The request counts towards the limits, and its file is kept, until the block ends."""
        size = stated_size(request, self.limits)
        with ExitStack() as stack:
            stack.enter_context(self.requests.acquired())
            is_large = False

            def on_size(size: int) -> None:
                nonlocal is_large
                if size > LARGE_BYTES and not is_large:
                    is_large = True
                    stack.enter_context(self._large.acquired())

            on_size(size)
            try:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tongues-"))
                with (path := Path(folder) / "upload").open("wb") as file:
                    file.write(_WAV_HEADER * is_pcm)
                    upload = await receive_upload(request, field_name, file, self.limits, on_size)
                name = upload.name = upload.name or request.query_params.get("filename")
                # Headerless telephone audio is known only by its extension.
                if not is_pcm and (extension := re.search(r"\.[0-9A-Za-z]{1,8}\Z", name or "")):
                    path = path.rename(path.with_suffix(extension[0]))
            except OSError as error:
                raise busy(f"the upload cannot be stored: {error.strerror}") from error
            yield path, upload

    async def answer(self, request: Request, task: Task, name: str | None) -> list[dict[str, Any]]:
        called, most = name or "the recording", self.limits.seconds
        try:
            try:
                short = replace(task, most_seconds=min(most, SHORT_SECONDS))
                results = await self._while_connected(request, self._short_lane, short)
            except TooLongError:
                with self._long.acquired():
                    long = replace(task, most_seconds=most, is_short=False)
                    results = await self._while_connected(request, self._long_lane, long)
        except TooLongError:
            raise HTTPException(
                413, f"{called}: a recording is limited to {most / 3600:g} h"
            ) from None
        except UnexpectedError as error:
            log.exception("A request met a bug.")
            raise HTTPException(500, f"{called}: the server failed; its log says why") from error
        except WorkerError as error:
            raise HTTPException(422, f"{called}: {error}") from error
        if all(result["error"] for result in results):
            raise HTTPException(422, f"{called}: {results[0]['error']}")
        request.app.state.metrics.count_results(results)
        for named in (*results, *(one["answer"] for one in results if "answer" in one)):
            named["path"] = name
        return results

    async def _while_connected(
        self, request: Request, lane: ThreadPoolExecutor, task: Task
    ) -> list[dict[str, Any]]:
        cancelled = threading.Event()
        work = asyncio.wrap_future(lane.submit(self._run, task, cancelled))
        # The body has been read, so the next message is that the client has gone.
        gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return work.result()
        finally:
            cancelled.set()
            work.cancel()
            gone.cancel()

    def _run(self, task: Task | None, cancelled: threading.Event | None) -> list[dict[str, Any]]:
        # A timeline's windows spread over idle cores. One answer has too few for that.
        is_spread = task and task.kind == "timeline" and self.requests.taken == 1
        with limit_threads(self.limits.cores if is_spread else 1):
            return self._workers.run(task, cancelled)
