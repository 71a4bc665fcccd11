"""The requests' options and bodies."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

_Texts = list[Annotated[str, Field(max_length=4000)]]


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    token: str = Field("", description="For clients that cannot set `Authorization`.")


class Choice(_Options):
    model: str = Field("", description="One of `/v1/models`. By default, the first.")
    languages: _Texts = Field([], description="The candidates, as `de,en` or `de=3,en=1`.")
    group: _Texts = Field([], description="Close languages to sum into one answer, as `hi+ur`.")

    @property
    def candidates(self) -> list[str] | None:
        return [*filter(None, self.languages)] or None

    @property
    def groups(self) -> list[str]:
        """A plus that was typed into a URL arrives as a space."""
        return [text if "+" in text else text.replace(" ", "+") for text in self.group if text]


class FileOptions(Choice):
    channels: bool | Literal["auto"] = Field(
        False,
        description="Answer for each channel. `auto` does so where each has speech of its own.",
    )
    channel: int | None = Field(None, ge=0, description="Answer only for this channel, from 0.")
    filename: str = Field("", description="Of a raw body. Headerless audio needs its extension.")


class TimelineOptions(FileOptions):
    include: list[Literal["peaks", "srt", "answer", "audio"]] = Field(
        [], description="Add the waveform, subtitles, one answer for the track, or its sound."
    )
    progress: bool = Field(False, description="Reply in JSON lines that say how far it has got.")


class LiveOptions(Choice):
    confidence: float | None = None
    deadline: float | None = None
    start: float | None = None


class StreamOptions(LiveOptions):
    sample_rate: int | None = None
    encoding: str = "s16le"
    channels: int = 1
    channel: int | None = None


class WaitOptions(_Options):
    wait: float = Field(0, ge=0, le=60, description="The most seconds to wait for an answer.")
    until: Literal["decision", "pause"] = Field(
        "decision", description="`pause` also ends the wait when a reply stays uncertain."
    )


def upload_body(field_name: str) -> dict[str, Any]:
    """Routes read their own bodies, so that they can refuse one before it is stored."""
    binary = {"type": "string", "format": "binary"}
    form = {"type": "object", "properties": {field_name: binary}, "required": [field_name]}
    content = {
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": binary},
    }
    return {"requestBody": {"required": True, "content": content}}
