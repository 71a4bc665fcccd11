"""Asterisk's AudioSocket, as docs.asterisk.org/Configuration/Channel-Drivers/AudioSocket has it."""

import asyncio
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from uuid import UUID

from tongues.errors import TonguesError, UsageError
from tongues.server.calls import Calls
from tongues.units import TELEPHONE_RATE

# A packet is its kind, the length of its payload, and the payload.
_HEADER = struct.Struct(">BH")
_HANGUP, _ID, _ERROR = 0x00, 0x01, 0xFF
# The kinds of audio, which is 16-bit mono.
_RATES = dict(enumerate((8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000), 0x10))
_GONE = (asyncio.IncompleteReadError, OSError)


@asynccontextmanager
async def listening(calls: Calls, bound: socket.socket) -> AsyncIterator[None]:
    connections: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}

    def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections[writer] = task = asyncio.create_task(_converse(calls, reader, writer))
        task.add_done_callback(lambda _: connections.pop(writer))

    with closing(await asyncio.start_server(on_connection, sock=bound, backlog=1024)):
        yield
    for writer in connections:
        writer.close()
    await asyncio.gather(*connections.values())


async def _converse(
    calls: Calls, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """The protocol has no way to tell of an error, which the call keeps instead."""
    with closing(writer), suppress(TonguesError, *_GONE):
        async with asyncio.timeout(calls.service.limits.timeout):
            if await reader.readexactly(_HEADER.size) != _HEADER.pack(_ID, 16):
                return
            id = UUID(bytes=await reader.readexactly(16))
        with suppress(TonguesError):
            await _hear(calls, str(id), reader)
        if not writer.is_closing():
            writer.write(_HEADER.pack(_HANGUP, 0))


async def _hear(calls: Calls, id: str, reader: asyncio.StreamReader) -> None:
    async with (
        calls.entered(id) as call,
        calls.heard(call, calls.defaults, bytes(2), sample_rate=TELEPHONE_RATE) as feed,
    ):
        with suppress(*_GONE):
            while True:
                kind, length = _HEADER.unpack(await reader.readexactly(_HEADER.size))
                payload = await reader.readexactly(length)
                if kind in (_HANGUP, _ERROR):
                    return
                # Keys, and kinds that are yet to be defined, are passed over.
                if kind in _RATES:
                    if length % 2:
                        raise UsageError("a frame holds half a sample: the audio must be slin")
                    await feed.add(payload, _RATES[kind])
