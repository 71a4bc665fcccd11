"""`tongues serve`"""

import re
from contextlib import nullcontext
from pathlib import Path
from socket import socket
from typing import Annotated

import typer

import tongues
from tongues.cli import options


def serve(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "-m",
            metavar="M",
            help=f"{options.MODEL_HELP} Repeat it for more; the first is the default.",
            show_default="balanced and fast",
        ),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="TONGUES_TOKEN", metavar="SECRET", help="What clients must present."),
    ] = None,
    no_token: Annotated[
        bool, typer.Option("--no-token", help="Let anyone who reaches the address use it.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A domain name that leads here.")
    ] = None,
    max_megabytes: Annotated[
        float, typer.Option(min=0.001, metavar="N", help="Of an upload.")
    ] = 2000,
    max_hours: Annotated[
        float, typer.Option(min=0.0001, metavar="N", help="Of a track or stream.")
    ] = 6,
    max_requests: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Under way at once.", show_default="16 a core"),
    ] = None,
    max_streams: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Open at once.", show_default="40 a core")
    ] = None,
    timeout: Annotated[
        float, typer.Option("--patience", min=0.1, metavar="SECONDS", help="With a silent client.")
    ] = 20,
    audiosocket: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS:]PORT", help="Take Asterisk's calls. By default, on loopback."
        ),
    ] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option(
            "--languages", "-l", metavar="LIST", help="The candidates in telephone calls."
        ),
    ] = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="A+B", help="Close languages to sum, in calls.")
    ] = None,
    confidence: Annotated[
        float | None, typer.Option(metavar="P", help="The probability that a call's answer needs.")
    ] = None,
    deadline: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Force a call's update after so long.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Start the web page and the HTTP API."""
    audio_host, audio_port = _host_and_port(audiosocket or "0")
    from tongues.execution.threads import thread_limit
    from tongues.server.app import bound_socket, make_app, run
    from tongues.server.guard import is_loopback
    from tongues.server.limits import Limits
    from tongues.server.problems import validated
    from tongues.server.schemas import LiveOptions
    from tongues.server.service import Service

    if not (is_loopback(host) or token or no_token):
        raise tongues.UsageError(
            f"others can reach {host or 'every address'}: set a secret in TONGUES_TOKEN, "
            "or give --no-token to let anyone in"
        )
    given = list(dict.fromkeys(models or ["balanced", "fast"]))
    if len(names := {Path(name).stem: name for name in given}) < len(given):
        raise tongues.UsageError("models are known by their files' names, and two have the same")
    cores = min(threads or thread_limit(), thread_limit())
    requests = max_requests or 16 * cores
    streams = 40 * cores if max_streams is None else max_streams
    limits = Limits(cores, round(max_megabytes * 1e6), max_hours * 3600, requests, streams, timeout)
    choice = {"languages": languages or [], "group": group or []}
    of_calls = validated(LiveOptions, choice | {"confidence": confidence, "deadline": deadline})
    with (
        bound_socket(host, port) as bound,
        bound_socket(audio_host, audio_port) if audiosocket else nullcontext() as for_audio,
    ):
        service = Service({name: tongues.load(path) for name, path in names.items()}, limits)
        ready = f"Ready at http://{_address(host, bound)}"
        if for_audio:
            ready += f"\nAudioSocket at {_address(audio_host, for_audio)}"
        app = make_app(service, token or None, allow_host or (), tongues.__version__, of_calls)
        run(app, bound, for_audio, lambda: print(ready, flush=True))


def _host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not re.fullmatch("[0-9]{1,5}", port) or int(port) > 65535:
        raise tongues.UsageError(f"--audiosocket takes a port, or ADDRESS:PORT, not {text!r}")
    return host.strip("[]") or "127.0.0.1", int(port)


def _address(host: str, bound: socket) -> str:
    return f"{f'[{host}]' if ':' in host else host}:{bound.getsockname()[1]}"
