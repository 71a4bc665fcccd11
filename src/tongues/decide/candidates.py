"""What the user expects to hear: candidates, their prior weights, and groups of close languages."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tongues.errors import UsageError
from tongues.languages.classes import Class, classes_called
from tongues.languages.relatives import close_relatives
from tongues.languages.tags import language_name, language_tag
from tongues.units import Floats, Integers

Languages = str | Iterable[str] | Mapping[str, float]
"""`"de,en"`, `"de=3,en=1"`, `["de", "en"]` or `{"de": 3, "en": 1}`. `*` stands for all the rest."""
Groups = Iterable[str] | Mapping[str, Iterable[str]]
"""`["hi+ur", "bcs=bs+hr+sr"]` or `{"bcs": ["bs", "hr", "sr"]}`."""

# How much of the speech is taken to be in none of the candidates, before it is heard.
OUT_OF_SET_PRIOR = 0.2
# Such speech is often a close relative's, which keeps this much of its odds against a candidate.
RELATIVE_ODDS = 0.1


@dataclass(frozen=True)
class Outcome:
    """A possible answer: one class, or a group of them."""

    label: str
    name: str
    members: tuple[int, ...]


class Candidates:
    def __init__(
        self,
        classes: Sequence[Class],
        priors: Floats,
        languages: Languages | None = None,
        groups: Groups | None = None,
    ) -> None:
        weights = priors if languages is None else _weights(classes, priors, languages)
        self.outcomes = _outcomes(classes, weights, groups or ())
        self.members = np.flatnonzero(weights)
        """The classes that are candidates."""
        outcome_of = {m: n for n, outcome in enumerate(self.outcomes) for m in outcome.members}
        self.outcome_of_member = [outcome_of[index] for index in self.members.tolist()]

        shares: Floats = weights / weights.sum()
        if not weights.all():
            outside = np.where(weights, 0, priors)
            shares = (1 - OUT_OF_SET_PRIOR) * shares + OUT_OF_SET_PRIOR * outside / outside.sum()
            shares = _with_relatives(shares, self.members, classes, priors)
        self.log_priors = np.log(shares)

    @property
    def fingerprint(self) -> object:
        """Equal for the same candidates, however they were written."""
        return self.outcomes, self.log_priors.round(6).tolist()


def split_list(items: str | Iterable[str]) -> list[str]:
    """Items typed in one string or several."""
    texts = [items] if isinstance(items, str) else items
    return [item.strip() for text in texts for item in re.split("[,;]", text) if item.strip()]


def find_classes(text: str, classes: Sequence[Class]) -> list[int]:
    if found := classes_called(text, classes):
        return found
    known = ", ".join(one.label for one in classes)
    if tag := language_tag(text):
        raise UsageError(
            f"this model does not know {language_name(tag)} ({text}). It knows: {known}"
        )
    raise UsageError(f"{text!r} is not a language's code or name. This model knows: {known}")


def _weights(classes: Sequence[Class], priors: Floats, languages: Languages) -> Floats:
    stated: list[tuple[str, object]]
    if isinstance(languages, Mapping):
        stated = list(languages.items())
    else:
        parts = (item.partition("=") for item in split_list(languages))
        stated = [(name.strip(), weight if equals else 1) for name, equals, weight in parts]
    weights, rest = np.zeros(len(classes)), 0.0
    stated_for: dict[int, float] = {}
    for name, weight in stated:
        if name == "*":
            rest = _positive(name, weight)
        else:
            found = find_classes(name, classes)
            share = _positive(name, weight) / len(found)
            if len(found) == 1 and stated_for.setdefault(found[0], share) != share:
                raise UsageError(f"{classes[found[0]].name} is given two weights")
            weights[found] = share
    if rest and not weights.all():
        others = np.where(weights, 0, priors)
        weights += rest * others / others.sum()
    if not weights.any():
        raise UsageError("the list of languages is empty")
    return weights


def _with_relatives(
    shares: Floats, members: Integers, classes: Sequence[Class], priors: Floats
) -> Floats:
    least = np.zeros(len(classes))
    for member in members:
        relatives = close_relatives(classes[member].language)
        odds = RELATIVE_ODDS * priors / priors[member]
        least += shares[member] * odds * [one.language in relatives for one in classes]
    least[members] = 0
    shares = np.maximum(shares, least)
    return np.asarray(shares / shares.sum())


def _positive(name: str, weight: object) -> float:
    try:
        value = float(str(weight))
    except ValueError:
        value = math.nan
    if not 1e-100 < value < 1e100:
        raise UsageError(f"the weight of {name} must be a number above 0, not {weight!r}")
    return value


def _outcomes(classes: Sequence[Class], weights: Floats, groups: Groups) -> list[Outcome]:
    named: list[tuple[str, Iterable[str]]]
    if isinstance(groups, Mapping):
        named = list(groups.items())
    else:
        parts = [text.rpartition("=") for text in ([groups] if isinstance(groups, str) else groups)]
        named = [(label.strip() or members.strip(), members) for label, _, members in parts]
    labels = [label.casefold() for label, _ in named]
    outcomes = []
    taken: set[int] = set()
    for label, listed in named:
        if labels.count(label.casefold()) > 1:
            raise UsageError(f"two groups are named {label!r}: give each a label of its own")
        names = split_list(listed.replace("+", ",") if isinstance(listed, str) else listed)
        members = list(dict.fromkeys(n for name in names for n in find_classes(name, classes)))
        if len(members) < 2:
            raise UsageError(f"the group {label!r} needs two languages or more, as in hi+ur")
        if twice := taken.intersection(members):
            raise UsageError(f"{classes[twice.pop()].name} is in two groups")
        taken.update(members)
        if weights[members].any():
            outcomes.append(
                Outcome(label, " or ".join(classes[n].name for n in members), tuple(members))
            )
    for index in np.flatnonzero(weights).tolist():
        if index not in taken:
            if classes[index].label.casefold() in labels:
                raise UsageError(
                    f"the group {classes[index].label!r} is named as a language outside it"
                )
            outcomes.append(Outcome(classes[index].label, classes[index].name, (index,)))
    return outcomes
