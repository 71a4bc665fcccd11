"""The HTTP routes."""

from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from tongues.languages.classes import Class, classes_called
from tongues.languages.tags import own_name
from tongues.models.model import Model
from tongues.server import replies
from tongues.server.progress import ProgressResponse
from tongues.server.schemas import FileOptions, TimelineOptions, upload_body
from tongues.server.service import Service
from tongues.server.tasks import Task

_BUILT_IN = {
    "fast": "The quickest, and wrong a little more often.",
    "balanced": "Quick, with a larger network for whatever is in doubt.",
    "best": "The slowest, with the largest network for whatever stays in doubt.",
}

router = APIRouter(responses=replies.PROBLEMS)


@router.post("/v1/identify", response_model=list[replies.Answer], openapi_extra=upload_body("file"))
async def identify(request: Request, options: Annotated[FileOptions, Query()]) -> Response:
    """The language of each audio track."""
    return await _answer(request, "identify", options)


@router.post(
    "/v1/timeline",
    response_model=list[replies.Timeline],
    responses=replies.PROGRESS,
    openapi_extra=upload_body("file"),
)
async def timeline(request: Request, options: Annotated[TimelineOptions, Query()]) -> Response:
    """Which language is spoken when, in each audio track."""
    return await _answer(request, "timeline", options)


@router.get("/v1/languages")
async def languages(
    request: Request,
    model: Annotated[str, Query(description="One of `/v1/models`. By default, the first.")] = "",
    called: Annotated[
        str, Query(max_length=200, description="Only those that this code or name stands for.")
    ] = "",
) -> list[replies.Language]:
    """The languages that a model knows."""
    service = service_of(request)
    classes = service.models[service.model_named(model)].classes
    numbers = classes_called(called, classes) if called else range(len(classes))
    return [described(classes[number]) for number in numbers]


@router.get("/v1/models")
async def models(request: Request) -> list[replies.ServedModel]:
    """The models that the server was started with."""
    return [
        replies.ServedModel(
            name=name,
            default=not number,
            system=model.stages[-1].system.name,
            languages=len(model.classes),
            description=_description(name, model),
        )
        for number, (name, model) in enumerate(service_of(request).models.items())
    ]


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


@cache
def described(one: Class) -> replies.Language:
    own = own_name(one.label) if one.language else None
    return replies.Language(code=one.label, name=one.name, own_name=own or one.name)


def _description(name: str, model: Model) -> str:
    last = model.stages[-1]
    trained = f"Trained for this server on {len(model.classes)} languages, as {last.system.name}."
    return trained if last.file else _BUILT_IN.get(name.lower(), trained)


async def _answer(
    request: Request, kind: Literal["identify", "timeline"], options: FileOptions
) -> Response:
    service = service_of(request)
    # A wrong option should not wait for the upload.
    _checked_model(service, options)
    async with AsyncExitStack() as held:
        path, upload = await held.enter_async_context(service.received(request, "file"))
        chosen = _with_fields(options, upload.fields)
        name, include = _checked_model(service, chosen), getattr(chosen, "include", [])
        task = Task(kind, path, name, chosen.candidates, chosen.groups, chosen.channels)
        task = replace(task, include=include, channel=chosen.channel)
        if not getattr(chosen, "progress", False):
            return JSONResponse(await service.answer(request, task, upload.name))
        notes = path.with_name("progress")
        work = partial(service.answer, request, replace(task, progress=notes), upload.name)
        return ProgressResponse(work, notes, held.pop_all())


def _checked_model(service: Service, options: FileOptions) -> str:
    """Its name, once it is known to have the candidates and groups."""
    service.models[name := service.model_named(options.model)].cascade(
        options.candidates, options.groups
    )
    return name


def _with_fields(options: FileOptions, fields: list[tuple[str, str]]) -> FileOptions:
    """Options may come in the form too."""
    given, lists = options.model_dump(), defaultdict(list)
    for name, value in fields:
        lists[name].append(value)
        given[name] = lists[name] if name in ("languages", "group", "include") else value
    return options.model_validate(given)
