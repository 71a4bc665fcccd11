"""`tongues cache`"""

import typer

from tongues.cli.output import megabytes

app = typer.Typer(help="Show or clear the cache of features that train and evaluate keep.")


@app.callback(invoke_without_command=True)
def _show(context: typer.Context) -> None:
    from tongues.execution.cache import FeatureCache

    if context.invoked_subcommand is None:
        cache = FeatureCache()
        size, limit = megabytes(cache.size_bytes()), megabytes(cache.limit_bytes)
        print(f"{size} of at most {limit}, in {cache.folder}")


@app.command()
def clear() -> None:
    """Delete all cached features. Models stay."""
    from tongues.execution.cache import FeatureCache

    cache = FeatureCache()
    size = cache.size_bytes()
    cache.clear()
    print(f"{megabytes(size)} freed.")
