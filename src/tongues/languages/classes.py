"""The classes that a model tells apart, and finding them by what users call them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tongues.languages.tags import language_code, language_name, language_tag


@dataclass(frozen=True)
class Class:
    label: str
    """A language tag such as `de` or `pt-BR`, or the user's own word."""
    name: str
    language: str | None

    @classmethod
    def labelled(cls, label: str) -> Class:
        tag = language_tag(label)
        return cls(label, language_name(tag) if tag else label, language_code(label))


def classes_called(text: str, classes: Sequence[Class]) -> list[int]:
    """The class of that label or name; failing that, all the classes of that language."""
    folded = text.strip().casefold()
    for spelling in ("label", "name"):
        if found := [
            n for n, one in enumerate(classes) if getattr(one, spelling).casefold() == folded
        ]:
            return found
    if not (tag := language_tag(text)):
        return []
    labels = [one.label for one in classes]
    code = tag.partition("-")[0]
    for label in (tag, code):
        if label in labels:
            return [labels.index(label)]
    # A language stands for its dialects, but one dialect does not stand for another.
    return [n for n, one in enumerate(classes) if one.language == code] if tag == code else []
