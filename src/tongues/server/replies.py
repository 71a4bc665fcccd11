"""The replies, as OpenAPI describes them. The examples tell of one call in German."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from tongues.decide.results import Event, Reason, Status
from tongues.server.progress import MEDIA_TYPE


def _field(description: str, example: object, default: Any = ...) -> Any:
    return Field(default, description=description, examples=[example])


class _OfTrack(BaseModel):
    path: str | None = _field("The upload's name, if it had one.", "call.wav")
    track: int | None = _field("Which audio track, from 0.", 0)
    channel: int | None = _field("Which channel, from 0. Null is all of them.", None)
    start: float | None = _field("Null here. The command gives a clip's start.", None)
    end: float | None = _field("Null here. The command gives a clip's end.", None)
    seconds: float = _field("The track's length.", 9.1)
    tag: str | None = _field("The language that the file states for the track.", "ger")
    error: str | None = _field("Why the track could not be read.", None)
    id: str | None = _field("Null here. The command gives that of a clip's row.", None)
    shares: dict[str, float] = _field("Each named language's part of the speech.", {"de": 1.0})
    unnamed_share: float = _field("The rest: uncertain, or in none of the candidates.", 0.0)


class Guess(BaseModel):
    language: str = _field("Its code.", "de")
    probability: float = _field("Given that the speech is in one of the candidates.", 0.99)


class Answer(_OfTrack):
    status: Status = _field("Only `ok` has a language. `other-language` is no candidate.", "ok")
    language: str | None = _field("The code of the language with the most speech.", "de")
    name: str | None = _field("Its name in English.", "German")
    confidence: float | None = _field("The probability that the top guess is right.", 0.98)
    speech_seconds: float = _field("How much speech was scored.", 7.4)
    ranking: list[Guess] = Field(description="Up to five guesses, the best first.")


class Call(BaseModel):
    id: str = _field("Twilio's CallSid, or AudioSocket's UUID.", "CA0123456789abcdef")
    event: Event = _field("That of the latest update. Only `guess` is not firm.", "decision")
    reason: Reason = _field("Why that update came.", "pause")
    status: Status = _field("Only `ok` has a language. `other-language` is no candidate.", "ok")
    language: str | None = _field("Its code.", "de")
    name: str | None = _field("Its name in English.", "German")
    confidence: float | None = _field("The probability that the top guess is right.", 0.98)
    ranking: list[Guess] = Field(description="Up to five guesses, the best first.")
    time: float = _field("The seconds of audio that had been heard at that update.", 8.7)
    speech_seconds: float = _field("The seconds of speech among them.", 1.4)
    seconds: float = _field("The seconds of audio that have been heard by now.", 9.1)
    ended: bool = _field("Whether the call is over.", False)
    error: str | None = _field("The fault that ended it.", None)


class Segment(BaseModel):
    start: float = _field("In seconds, as a player shows them.", 0.4)
    end: float = _field("In seconds, as a player shows them.", 8.9)
    language: str | None = _field("The best guess. Null for speech in no candidate.", "de")
    name: str | None = _field("Its name in English.", "German")
    confidence: float = _field("The probability that `language` is right.", 0.98)
    status: Status = _field("`ok`, `uncertain` or `other-language`.", "ok")


class Timeline(_OfTrack):
    status: Literal["ok", "no-speech", "error"] = _field("Whether speech was found.", "ok")
    segments: list[Segment] = Field(description="The speech, in order.")
    peaks: list[float] = _field(
        "If included: the waveform, at up to 2,048 even steps.", [0.02, 0.71, 1.0, 0.4], []
    )
    srt: str = _field(
        "If included: the segments as subtitles.",
        "1\n00:00:00,400 --> 00:00:08,900\nGerman (de)\n\n",
        "",
    )
    answer: Answer | None = Field(None, description="If included: one answer, from these segments.")
    audio: str = _field("If included: the sound, as Opus in WebM, in base64.", "GkXfo59ChoEB…", "")


class Detection(BaseModel):
    detected_language: str = _field("Whisper's name for it.", "german", "")
    language_code: str = _field("Whisper's code for it.", "de", "")
    confidence: float = _field("The probability that it is right.", 0.98, 0)


class Language(BaseModel):
    code: str = _field("As answers give it.", "de")
    name: str = _field("In English.", "German")
    own_name: str = _field("In the language itself, where that is known.", "Deutsch")


class ServedModel(BaseModel):
    name: str = _field("What the option `model` takes.", "fast")
    default: bool = _field("Whether it answers when no model is named.", True)
    system: str = _field("The kind of its last stage.", "whisper")
    languages: int = _field("How many it knows.", 127)
    description: str = _field("What sets it apart.", "The quickest, and wrong a little more often.")


class Health(BaseModel):
    status: Literal["ok"] = _field("There is no other.", "ok")


class Problem(BaseModel):
    detail: str = Field(description="The cause.")


def _example(media_type: str, example: object) -> dict[str, Any]:
    return {"content": {media_type: {"example": example}}}


_PROBLEMS = {
    400: (
        "The request is malformed, or names what the server lacks",
        "the list of languages is empty",
    ),
    401: ("The token is missing or wrong", "give the token, as Authorization: Bearer TOKEN"),
    403: ("Another site's page sent it", "other sites' pages may not use this server"),
    408: ("The upload was too slow", "the upload was too slow"),
    413: ("The recording is too large or too long", "an upload is limited to 2,000 MB"),
    422: ("The recording cannot be read, or an option is wrong", "there is no option language"),
    503: (
        "The server is full: wait as long as Retry-After says",
        "the server is at its limit of 32 requests: try again shortly",
    ),
}
_Responses = dict[int | str, dict[str, Any]]
PROBLEMS: _Responses = {
    status: {"model": Problem, "description": meaning}
    | _example("application/json", {"detail": cause})
    for status, (meaning, cause) in _PROBLEMS.items()
}
CALL_PROBLEMS: _Responses = {
    **{status: PROBLEMS[status] for status in (401, 403, 422)},
    404: {"model": Problem, "description": "The call is unknown, or forgotten"}
    | _example("application/json", {"detail": "there is no such call"}),
}
PROGRESS: _Responses = {
    200: {
        "description": "A timeline for each track. With `progress`, lines first say how many of a "
        "track's `seconds` are `done`. The last is this list, or an error's `status` and `detail`."
    }
    | _example(MEDIA_TYPE, '{"track":0,"channel":null,"done":4.5,"seconds":9.1}\n[{"path": …}]\n')
}
METRICS: _Responses = {
    200: _example("text/plain", 'tongues_requests_total{route="/v1/identify",status="200"} 12.0\n'),
    401: PROBLEMS[401],
}
