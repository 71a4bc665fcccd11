"""Identifying, and making timelines of, files, folders and manifests of any size."""

from tongues.batch.entries import Paths, as_list
from tongues.batch.run import Run
from tongues.decide.candidates import Groups, Languages
from tongues.decide.jobs import IdentifyJob, TimelineJob
from tongues.decide.results import Identification, Timeline
from tongues.models.builtin import open_model
from tongues.models.model import Model
from tongues.storage.files import PathLike


def identify_archive(
    paths: Paths,
    *,
    out: PathLike | None = None,
    model: PathLike | Model = "balanced",
    languages: Languages | None = None,
    groups: Groups | None = None,
    channels: bool = False,
    channel: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Run[Identification]:
    """An answer for each track, in order, as you iterate. No file can crash or hang the run.

    Args:
        paths: Files, folders and manifests, here or at fsspec URLs.
        out: A .jsonl or .csv file that gets each answer. What it holds is not done again.
        channel: Only this one, from 0, where a manifest names none.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
    """
    job = IdentifyJob((opened := open_model(model)).cascade(languages, groups), channels)
    return Run(job, opened, as_list(paths), out, threads, scheduler, channel=channel)


def timeline_archive(
    paths: Paths,
    *,
    out: PathLike | None = None,
    model: PathLike | Model = "balanced",
    languages: Languages | None = None,
    groups: Groups | None = None,
    channels: bool = False,
    track: int | None = None,
    channel: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Run[Timeline]:
    """As `identify_archive`, with a timeline for each track, or only for `track` and `channel`."""
    job = TimelineJob((opened := open_model(model)).cascade(languages, groups), channels)
    return Run(job, opened, as_list(paths), out, threads, scheduler, track, channel)
