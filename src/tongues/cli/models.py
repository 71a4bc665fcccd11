"""`tongues models`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tongues.cli.model_card import print_card
from tongues.cli.output import megabytes, print_table

if TYPE_CHECKING:
    from tongues.frontends.networks.store import StoredGraph

app = typer.Typer(help="Describe models, and fetch or remove their downloads.")

_NAMES_HELP = "fast, balanced, best, a model file, or one network such as whisper-small-25hz."


@app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models()


@app.command("list")
def list_models() -> None:
    """Show the built-in models, and what each still has to download."""
    from tongues.models.builtin import BUILT_IN, open_model
    from tongues.storage.files import cache_folder

    rows = []
    for name in BUILT_IN:
        graphs = _graphs(name)
        missing = sum(graph.bytes_to_fetch for graph in graphs)
        rows.append(
            {
                "Model": name,
                "Languages": str(len(open_model(name).classes)),
                "Networks": ", ".join(graph.network.name for graph in graphs),
                "On disk": megabytes(sum(graph.size_bytes for graph in graphs)),
                "State": f"{megabytes(missing)} to fetch" if missing else "ready",
            }
        )
    print_table(rows, numbers=("Languages", "On disk"))
    print(f"\nKept in {cache_folder() / 'models'}")


@app.command("languages")
def list_languages(model: Annotated[str, typer.Argument(metavar="[M]")] = "balanced") -> None:
    """Show the languages that a model knows."""
    from tongues.models.builtin import open_model

    print_table([{"Code": one.label, "Name": one.name} for one in open_model(model).classes])


@app.command()
def show(model: Annotated[str, typer.Argument(metavar="[M]")] = "balanced") -> None:
    """Show what a model was trained on, and how it did on held-out clips."""
    from tongues.models.builtin import open_model

    print_card(model, open_model(model))


@app.command()
def fetch(
    names: Annotated[
        list[str] | None, typer.Argument(help=_NAMES_HELP, show_default="balanced")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--from", exists=True, file_okay=False, help="Take the weights from this folder."
        ),
    ] = None,
) -> None:
    """Download and build ahead of time, so that later runs need no network."""
    for name in names or ["balanced"]:
        for graph in _graphs(name):
            graph.ensure(folder)
        print(f"{name} is ready.")


@app.command()
def remove(names: Annotated[list[str], typer.Argument(help=_NAMES_HELP)]) -> None:
    """Delete a model's networks. Other models that share them will fetch them anew."""
    for graph in dict.fromkeys(graph for name in names for graph in _graphs(name)):
        size = graph.size_bytes
        graph.remove()
        print(f"Removed {graph.network.name}: {megabytes(size)} freed.")


def _graphs(name: str) -> list[StoredGraph]:
    from tongues.frontends.transcribers import wav2vec2
    from tongues.frontends.whisper.frontend import WhisperFrontEnd
    from tongues.models.builtin import open_model

    if name.startswith("whisper-") and not Path(name).is_file():
        checkpoint = name.removeprefix("whisper-").removesuffix("-25hz")
        rates: list[Literal[0, 25, 50]] = [25] if name.endswith("-25hz") else [0, 50]
        return list(dict.fromkeys(WhisperFrontEnd(checkpoint, frame_rate=r).stored for r in rates))
    if name == wav2vec2.STORED.network.name:
        return [wav2vec2.STORED]
    return [graph for stage in open_model(name).stages for graph in stage.system.front_end.graphs()]
