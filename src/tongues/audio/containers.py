"""Opening media with FFmpeg's libraries, such that it can reach no other file or address."""

import os
import struct
from pathlib import PurePath
from typing import Any, cast

import av
from av.container import InputContainer

from tongues.audio.parts import Part
from tongues.errors import AudioError, NotMedia
from tongues.execution.watch import note_progress, watched

# Formats that hold their own audio. Playlists and concat lists, which name other files, are not.
_FORMATS = """
    aac ac3 aiff alaw amr amrnb amrwb ape asf au avi caf dsf dss dts eac3 flac flv g722 g729 gsm
    ilbc ircam loas matroska mov mp3 mpc mpc8 mpeg mpegts mulaw mxf nistsphere nut ogg rm s16le shn
    sln tak truehd tta voc w64 wav wtv wv
"""
_CONFINED = {"protocol_whitelist": "none", "format_whitelist": ",".join(_FORMATS.split())}

# Headerless telephone audio: the extension by which FFmpeg knows it, and its sample rate.
_HEADERLESS = {
    **dict.fromkeys((".ul", ".ulaw", ".mulaw", ".pcmu"), (".ul", 8000)),
    **dict.fromkeys((".al", ".alaw", ".pcma"), (".al", 8000)),
    ".sln16": (".sw", 16000),
}

# With these, what cannot be opened is a damaged or unsupported recording, and no stray file.
_MEDIA_EXTENSIONS = """
    3g2 3ga 3gp aa aac aax ac3 ac4 act adts aif aifc aiff al alaw amr ape asf au avi awb caf dff
    divx ds2 dsf dss dts dv dvf eac3 ec3 f4a f4v flac flv g722 g723 g726 g729 gsm iso lbc m2t m2ts
    m4a m4b m4p m4r m4s m4v mka mkv mov mp2 mp3 mp4 mpa mpc mpeg mpg mpga msv mts mulaw mxf nist nut
    oga ogg ogm ogv opus pcm pcma pcmu qcp qt ra raw rf64 rm rmvb shn silk sln sln16 snd sph spx tak
    thd ts tta ul ulaw vob voc vox w64 wav wave weba webm wma wmv wtv wv
"""

_MOST_PASSES = 4


def has_media_extension(name: str) -> bool:
    return PurePath(name).suffix.lower()[1:] in _MEDIA_EXTENSIONS.split()


class _Cursor:
    """A part as a file with a position of its own. Its `name` is only a hint of the format."""

    def __init__(self, part: Part, name: str = "") -> None:
        self._part, self.name, self._position = part, name, 0
        self._unread = _MOST_PASSES * (part.stop - part.start)

    def read(self, size: int) -> bytes:
        position = self._part.start + self._position
        self._part.search(position + size)
        data = self._part.at(position, min(size, self._part.stop - position))
        self._position += len(data)
        # A decoder that goes round in circles reads without end.
        if (unread := self._unread - len(data)) > 0:
            self._unread = unread
            note_progress()
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            offset += self._part.stop - self._part.start
        elif whence == os.SEEK_CUR:
            offset += self._position
        if not 0 <= offset < 2**48:
            return -1
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position


@watched()
def open_container(part: Part, name: str) -> InputContainer:
    # The name is that of the first part.
    extension = "" if part.start else PurePath(name).suffix.lower()
    is_media = part.is_media or (not part.start and has_media_extension(name))
    if not part.stop:
        raise (AudioError if is_media or not extension else NotMedia)("it is empty")
    options = dict(_CONFINED)
    if extension in _HEADERLESS:
        extension, rate = _HEADERLESS[extension]
        options["sample_rate"] = str(rate)
    if _wav_runs_past_its_header(_Cursor(part)):
        options["ignore_length"] = "1"
    cursor = _Cursor(part, f"media{extension}" if extension.isascii() else "media")
    try:
        return av.open(cursor, "r", container_options=options)
    except av.FFmpegError as error:
        if not is_media:
            raise NotMedia("it is not audio or video in a known format") from error
        raise AudioError("it is not audio or video in a known format, or is damaged") from error


def open_live_container(pipe: Any) -> InputContainer:
    """Without the reading ahead that would delay the first answer."""
    options = _CONFINED | {"probesize": "4096", "analyzeduration": "1", "ignore_length": "1"}
    try:
        return cast(InputContainer, av.open(pipe, "r", container_options=options))
    except av.FFmpegError as error:
        raise AudioError("it is in no known container. For raw samples, give --rate") from error


def _wav_runs_past_its_header(file: _Cursor) -> bool:
    """Whether more audio follows the stated end, as when a recorder stopped unexpectedly."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if file.read(12)[:4] != b"RIFF":
        return False
    past_data = False
    for _ in range(64):
        if len(header := file.read(8)) < 8:
            return False
        kind, length = struct.unpack("<4sI", header)
        if past_data:
            is_chunk = kind.replace(b"_", b"").strip().isalnum() and length <= size - file.tell()
            return not is_chunk and not kind.startswith((b"ID3", b"TAG"))
        past_data = kind == b"data"
        file.seek(length + length % 2, os.SEEK_CUR)
    return False
