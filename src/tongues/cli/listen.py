"""`tongues listen`"""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options, output
from tongues.cli.output import guesses, print_json, printable
from tongues.cli.strip import clock

if TYPE_CHECKING:
    from tongues import Update


def listen(
    model: options.Model = "balanced",
    languages: options.Languages = None,
    group: options.Groups = None,
    rate: Annotated[
        int | None, typer.Option(metavar="HZ", help="Of raw audio. mulaw and alaw default to 8000.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="E", help="Of raw audio: s16le (the default), f32le, mulaw or alaw."),
    ] = None,
    channels: Annotated[int, typer.Option(min=1, metavar="N", help="Of raw audio.")] = 1,
    channel: options.Channel = None,
    start: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Pass over a prompt, and then heed even faint speech."
        ),
    ] = None,
    confidence: Annotated[
        float | None, typer.Option(metavar="P", help="The probability that an answer needs.")
    ] = None,
    deadline: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Force an update after so much audio.")
    ] = None,
    first: Annotated[
        bool, typer.Option("--first", help="Stop at the first firm decision, or the deadline.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Name the language of live audio on standard input: a container, or raw with --rate."""
    from tongues.audio.live import implied_rate
    from tongues.audio.piped import piped_chunks

    if sys.stdin.isatty():
        raise tongues.UsageError(
            "pipe audio in, as in: arecord -f S16_LE -r 16000 | tongues listen"
        )
    rate = rate or (implied_rate(encoding) if encoding else None)
    if rate is None and (encoding or channels > 1):
        raise tongues.UsageError("raw audio does not say its sample rate: give --rate")
    opened = partial(
        tongues.load(model).stream,
        sample_rate=rate,
        encoding=encoding or "s16le",
        channel=channel,
        languages=languages,
        groups=group,
        confidence=confidence,
        deadline=deadline,
        start=start,
    )
    # Wrong options are refused now, though a container has yet to say what channels it has.
    stream = opened(channels=channels, channel=channel if rate else None)
    show = (lambda update: print_json(update.to_dict())) if as_json else _print
    try:
        for number, chunk in enumerate(piped_chunks(sys.stdin.fileno(), is_raw=bool(rate))):
            if not number and not isinstance(chunk, bytes):
                stream = opened(channels=chunk.shape[1])
            for update in stream.push(chunk):
                show(update)
                if first and (update.event == "decision" or update.reason == "deadline"):
                    return
    except tongues.AudioError as error:
        raise tongues.AudioError(f"standard input: {error}") from error
    except KeyboardInterrupt:
        # That is how a microphone is stopped.
        pass
    for update in stream.close():
        show(update)


def _print(update: Update) -> None:
    said = update.status.replace("-", " ")
    if update.language:
        said = f"{update.name} ({update.language}) {output.confidence(update.confidence)}"
    elif update.status == "uncertain" and update.ranking:
        said = guesses(update)
    if update.reason in ("pause", "deadline"):
        said = f"{said}, at {'a pause' if update.reason == 'pause' else 'the deadline'}"
    print(printable(f"{clock(update.time):>7}  {update.event:<8}  {said}"), flush=True)
