"""A system's options, from a TOML file, flags or keywords. A misspelt one is an error."""

import dataclasses
import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from tongues.decide.candidates import split_list
from tongues.errors import UsageError
from tongues.systems.base import System
from tongues.systems.fusion import Recipe
from tongues.systems.table import system_named


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: it cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"{path}: it is not TOML in UTF-8: {error}") from error


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`over` wins, key by key, within tables too."""
    joined = {**under, **over}
    for name in under.keys() & over.keys():
        if isinstance(under[name], Mapping) and isinstance(over[name], Mapping):
            joined[name] = merged(under[name], over[name])
    return joined


def with_assignments(options: Mapping[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """`options` changed by texts such as `front_end.checkpoint=base`."""
    changed = dict(options)
    for text in assignments:
        name, equals, written = (part.strip() for part in text.partition("="))
        if not equals:
            raise UsageError(f"write an option as NAME=VALUE, not {text!r}")
        value = _parsed(written)
        for key in reversed(name.split(".")):
            value = {key: value}
        changed = merged(changed, value)
    return changed


def convert_options(given: Mapping[str, Any], kind: type, beside: Iterable[str] = ()) -> Any:
    """`given` as the dataclass `kind`. `beside` are other names that a user may have meant."""
    _check_names(given, kind, "", list(beside))
    if isinstance(members := given.get("members"), str):
        given = {**given, "members": split_list(members.strip("[]"))}
    try:
        return msgspec.convert(given, kind, strict=False, dec_hook=_member)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, UsageError):
            raise error.__cause__ from None
        raise UsageError(f"wrong option: {error}".replace("$.", "")) from error


def preset(kind: type[System], name: str) -> dict[str, Any]:
    presets = {"default": {}, **kind.presets}
    if name.lower() not in presets:
        raise UsageError(f"{kind.name} has no preset {name!r}: use {', '.join(presets)}")
    return presets[name.lower()]


def _member(_: type, given: object) -> Recipe:
    """A member of a fusion: a system's name, or a table of its `system`, `preset` and options."""
    own = dict(given) if isinstance(given, Mapping) else {"system": given}
    kind = system_named(str(own.pop("system", "")))
    # All members hear the same clips, so the noise in their presets does not apply.
    known = {field.name for field in dataclasses.fields(kind.Options)}
    usual = {k: v for k, v in preset(kind, str(own.pop("preset", "default"))).items() if k in known}
    return Recipe(kind, convert_options(merged(usual, own), kind.Options))


def _parsed(value: str) -> Any:
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value


def _check_names(given: Mapping[str, Any], kind: type, prefix: str, beside: list[str]) -> None:
    known = [field.name for field in dataclasses.fields(kind)]
    for name, value in given.items():
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known + beside, 1)
            hint = (
                f"Did you mean {prefix}{close[0]}?"
                if close
                else f"It has: {', '.join(known + beside)}"
            )
            raise UsageError(f"there is no option {prefix}{name}. {hint}")
        inner = get_type_hints(kind)[name]
        if (
            isinstance(value, Mapping)
            and isinstance(inner, type)
            and dataclasses.is_dataclass(inner)
        ):
            _check_names(value, inner, f"{prefix}{name}.", [])
