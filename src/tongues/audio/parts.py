"""Where one file ends and the next begins, in files that were joined with `cat`.

FFmpeg reads all of such a file with the first one's header, so each part is opened by itself.
A transport stream begins a new part wherever its tables announce other streams.
"""

import os
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from tongues.audio.matroska import EBML, segment_extent
from tongues.errors import AudioError
from tongues.execution.watch import note_progress

# How files begin: three fixed bytes, then a pattern. MP4's come after four bytes of size.
_SIGNATURES = [
    (b"RIF", rb"F....(?:WAVE|AVI )"),
    (b"RF6", rb"4....WAVE"),
    (b"rif", rb"f\.\x91\xcf\x11"),
    (b"FOR", rb"M....AIF[FC]"),
    (b"caf", rb"f\0\x01\0\0"),
    (b".sn", rb"d\0\0\0"),
    (b"NIS", rb"T_1A\n"),
    (b"#!A", rb"MR(?:-WB)?\n"),
    (b"fLa", rb"C[\x00\x80]\0\0\x22"),
    (b"Ogg", rb"S\0\x02\0{8}"),
    (b"nut", rb"/multimedia"),
    (b"FLV", rb"\x01.\0\0\0\x09"),
    (b"0&\xb2", rb"u\x8ef\xcf\x11"),
    (EBML[:3], rb"\xa3.{1,8}\x42[\x82\x86\xf7]"),
    (b"fty", rb"(?<=\0\0\0.fty)p[\w ]{4}"),
    (b"ID3", rb"[\x02-\x04]\0.[\x00-\x7f]{4}"),
    (b"G@\x00", rb"[\x10-\x1f]\0\0\xb0"),
    (b"G@\x11", rb"[\x10-\x1f]\0\x42\xf0"),
]
_SIGNATURE = re.compile(b"|".join(re.escape(a) + b for a, b in _SIGNATURES), re.DOTALL)
# Looking up pairs of bytes is ten times as fast as searching with the pattern.
_PAIRS = np.zeros(2**16, bool)
_PAIRS[[int.from_bytes(a[at : at + 2], "little") for a, _ in _SIGNATURES for at in (0, 1)]] = True

_FRAME = re.compile(rb"\xff[\xe2-\xfd]|\x0b\x77")
"""How a frame of MPEG audio, ADTS or AC-3 begins."""
_PACK = b"\0\0\1\xba"
"""How each pack of an MPEG program stream begins."""
TS_PACKETS = re.compile(rb"(?:G.{187}){5}|(?:G.{191}){5}|(?:G.{203}){5}", re.DOTALL)
# A packet that begins the program association table, or a program map table.
_TABLE = re.compile(
    rb"G[@-_].(?:[\x10-\x1f]|[0-?].{1,170}?)\0([\x00\x02][\xb0-\xb3]...[\xc1-\xff]\0\0)", re.DOTALL
)
_APE_FOOTER = re.compile(b"APETAGEX....(....)", re.DOTALL)
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

MAX_PARTS = 20_000
_BLOCK = 2**18
_OVERLAP = 256
# A read this near to what was searched is taken for reading on, and not for a seek.
_CATCH_UP = 2**22


class Part:
    """A range of a file's bytes. Its end is searched for only as far as it is read."""

    def __init__(self, file: BinaryIO, start: int = 0) -> None:
        self.file, self.start = file, start
        self._size = file.seek(0, os.SEEK_END)
        # An APE tag at the end may hold a picture, which is no audio that went unread.
        tag = _APE_FOOTER.search(self.at(max(start, self._size - 160), 160))
        if tag and (length := int.from_bytes(tag[1], "little")) < self._size - start - 160:
            self._size -= length
        self.stop = self._size
        """The file's size, until another part is found."""
        self.body = start
        """After any ID3 tags."""
        while (head := self.at(self.body, 2048)).startswith(b"ID3") and _SIGNATURE.match(head):
            self.body += 10 + sum(byte << 7 * n for n, byte in enumerate(head[9:5:-1]))
        self.is_media = self.body > start or _begins_file(head)
        self._is_ts, self._is_frames = bool(TS_PACKETS.search(head)), bool(_FRAME.match(head))
        self._tables: dict[bytes, bytes] = {}
        self._searched = self._search_from(head)
        self.search(self._searched)
        if self._is_ts and self._searched < self.stop:
            # FFmpeg reads a stream's end when it opens it, and would take on the codecs there.
            tail = self._tables_in(self.at(max(self.body, self._size - 2 * _BLOCK), 2 * _BLOCK))
            if any(self._tables.get(key) != streams for _, key, streams in tail):
                self.is_last()

    def at(self, position: int, size: int) -> bytes:
        self.file.seek(min(position, self._size))
        return self.file.read(max(0, min(size, self._size - position)))

    @property
    def is_cut(self) -> bool:
        """Whether another part has been found so far."""
        return self.stop < self._size

    def is_last(self) -> bool:
        while self._searched < self.stop:
            self.search(self._searched)
            note_progress()
        return not self.is_cut

    def onwards(self) -> Iterator[Part]:
        """This part and the later ones."""
        part = self
        for _ in range(MAX_PARTS):
            yield part
            if part.is_last():
                return
            part = Part(self.file, part.stop)
        raise AudioError(f"it is joined from over {MAX_PARTS:,} files, which is the limit")

    def search(self, reach: int) -> None:
        """Have `stop` right up to there, unless that is far ahead."""
        while reach - _CATCH_UP < self._searched <= reach and self._searched < self.stop:
            first = max(self.body, self._searched - 4)
            data = self.at(first, _BLOCK + _OVERLAP)
            found = self._beginnings(data, self.body - first)
            self.stop = min([self.stop, *(first + at for at in found)])
            self._searched = first + _BLOCK

    def _beginnings(self, data: bytes, after: int) -> Iterator[int]:
        """The first signature and the first change of tables."""
        pairs = np.frombuffer(data, "<u2", len(data) // 2)
        for even in (2 * np.flatnonzero(_PAIRS.take(pairs))).tolist():
            found = _SIGNATURE.match(data, max(0, even - 1)) or _SIGNATURE.match(data, even)
            at = found.start() - 4 * found[0].startswith(b"ftyp") if found else after
            if found and at > after and self._is_foreign(found[0]):
                yield at
                break
        for at, key, streams in self._tables_in(data) if self._is_ts else ():
            if self._tables.setdefault(key, streams) != streams and at > after:
                yield at
                break

    def _is_foreign(self, signature: bytes) -> bool:
        if self._is_ts:
            return not signature.startswith((b"G@", b"ID3"))
        # Decoders get past a small tag between frames, and the file stays seekable.
        is_small_tag = signature.startswith(b"ID3") and signature[6:9] < b"\0\0\x20"
        return not (self._is_frames and is_small_tag)

    @staticmethod
    def _tables_in(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
        """Each table's place, which one it is, and the programs or streams that it lists."""
        seen = set()
        for found in _TABLE.finditer(data):
            length = 3 + int.from_bytes(found[1][1:3]) % 4096
            table = data[found.start(1) : min(found.start(1) + length, found.start() + 188)]
            if table in seen or len(data) < found.start() + 188:
                continue
            seen.add(table)
            is_damaged = zlib.crc32(table.translate(_BITS_REVERSED)) != 0xFFFFFFFF
            if is_damaged and len(table) == length:
                continue
            if not table[0]:
                yield found.start(), b"", table[8 : length - 4]
                continue
            streams, at = b"", 12 + int.from_bytes(table[10:12]) % 4096
            while at + 5 <= min(len(table), length - 4):
                streams += table[at : at + 3]
                at += 5 + int.from_bytes(table[at + 3 : at + 5]) % 4096
            yield found.start(), table[3:5], streams

    def _search_from(self, head: bytes) -> int:
        """Where the search begins. A size that the header states, and that holds, saves it."""
        if not (_begins_file(head) or self._is_frames or self._is_ts):
            # WavPack and others hold the header of the file that they were made from.
            return self._size
        content, end = self._extent(head)
        if end is None or end > self._size:
            return content
        following = self.at(end, 2**14)
        frame = _FRAME.match(following)
        if _begins_file(following) or (frame and following.count(frame[0]) > 3):
            self.stop = end
        elif self._size - end > (self._size - self.body) // 50:
            return content
        return end

    def _extent(self, head: bytes) -> tuple[int, int | None]:
        """Where the headers end, as far as they may hold a signature, and where all of it does."""
        position = self.body
        if head.startswith(EBML):
            return segment_extent(self.file, position)
        if head.startswith((b"RIFF", b"FORM")):
            while True:
                size = int.from_bytes(head[4:8], "little" if head.startswith(b"RIFF") else "big")
                position += 8 + size
                position += size % 2 and self.at(position, 1) == b"\0"
                if (head := self.at(position, 12))[8:] != b"AVIX":
                    return self.body + 12, position
        if head.startswith((b"RF64", b"riff")):
            size = 8 + int.from_bytes(head[20:28], "little")
            size = size if head.startswith(b"RF64") else int.from_bytes(head[16:24], "little")
            return self.body + 12, self.body + size
        if head[4:8] == b"ftyp":
            while position == self.body or (head[4:8].isalnum() and not _begins_file(head)):
                size = int.from_bytes(head[:4])
                if (size := int.from_bytes(head[8:16]) if size == 1 else size) < 8:
                    return self.body + 12, None
                head = self.at(position := position + size, 32)
            return self.body + 12, position
        if head.startswith(b"fLaC"):
            position += 4
            while block := self.at(position, 4):
                position += 4 + int.from_bytes(block[1:])
                if block[0] > 127 or not any(block):
                    break
        # An Ogg file begins with a page for each of its streams.
        while head.startswith(b"OggS\0\x02") and len(head) > 27:
            head = self.at(position := position + 27 + head[26] + sum(head[27:][: head[26]]), 282)
        return position, None


def _begins_file(head: bytes) -> bool:
    return head.startswith(_PACK) or bool(_SIGNATURE.match(head, 4 * (head[4:8] == b"ftyp")))
