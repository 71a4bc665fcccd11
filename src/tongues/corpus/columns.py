"""What a manifest's columns mean, whatever they are called, and the rows under them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

# The names that each column goes by, best first. Columns of times are in `times`.
_NAMES = {
    "path": "path audio_filepath audio_path filepath file_path file_name filename file audio wav "
    "audio_file",
    "language": "language lang language_code source_lang label locale dialect class",
    "speaker": "speaker speaker_id spk spk_id client_id",
    "text": "text sentence transcript transcription",
    "track": "track",
    "channel": "channel",
}
_IDS = "id utt_id utterance_id segment_id sample_id audio_id key uid".split()
# These hold a language only in a corpus that is said to be labelled.
_ANY_CLASS = {"label", "dialect", "class"}
# As R, pandas, SQL, spreadsheets and people write them.
_MISSING = {"", "-", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "\\n"}


@dataclass(frozen=True, slots=True)
class Row:
    """As it was written. Names may be blank or repeated."""

    names: tuple[str, ...]
    values: tuple[str, ...]

    @classmethod
    def of(cls, cells: Mapping[str, str]) -> Row:
        return cls(tuple(cells), tuple(cells.values()))

    def __getitem__(self, column: str) -> str:
        """By our name for the column. Blank if there is none."""
        at = columns_in(self.names).get(column)
        return "" if at is None else self.values[at].strip()

    @property
    def id(self) -> str | None:
        at = _id_column(self.names)
        return None if at is None else self.values[at].strip() or None


@lru_cache(maxsize=256)
def columns_in(names: tuple[str, ...]) -> dict[str, int]:
    """Where each column is, by our name for it."""
    plain = [plain_column(re.sub(r"\(.*\)", "", name)) for name in names]
    found = {}
    for column, spellings in _NAMES.items():
        if name := next((name for name in spellings.split() if name in plain), None):
            if plain.count(name) > 1:
                raise ValueError(f"two columns are named {name}")
            found[column] = plain.index(name)
    return found


def language_column(names: tuple[str, ...], *, labelled: bool) -> int | None:
    """Where a new label belongs."""
    at = columns_in(names).get("language")
    return at if at is None or labelled or plain_column(names[at]) not in _ANY_CLASS else None


@lru_cache(maxsize=256)
def _id_column(names: tuple[str, ...]) -> int | None:
    plain = list(map(plain_column, names))
    found = (plain.index(name) for name in _IDS if name in plain)
    return names.index("id") if "id" in names else next(found, None)


def plain_column(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_").lower()


def is_missing(value: str) -> bool:
    return value.strip().lower() in _MISSING
