"""faster-whisper alone, as a command: `python peer_command.py MODEL FILE`."""

import sys
from types import SimpleNamespace

import av
import faster_whisper.audio
from faster_whisper import WhisperModel, decode_audio


def _open_media(file, mode, metadata_errors):
    return av.open(file, mode)


# faster-whisper 1.2.1 opens files with an option that PyAV has dropped.
faster_whisper.audio.av = SimpleNamespace(open=_open_media, audio=av.audio, error=av.error)

if __name__ == "__main__":
    model = WhisperModel(sys.argv[1], compute_type="int8")
    print(model.detect_language(decode_audio(sys.argv[2]))[0])
