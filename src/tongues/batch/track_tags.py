"""The language tags of media files, which are ISO 639-2 codes."""

from pathlib import PurePath

from tongues.languages import language_code

# ISO 639-2 lacks these, so each takes the code of its macrolanguage or its family.
_BROADER = {"yue": "zho", "ckb": "kur", "cnh": "sit", "kea": "cpp"}
# MP4 takes the terminological code, as deu. Matroska and the rest take the bibliographic, as ger.
_TERMINOLOGICAL = (".mp4", ".m4a", ".m4b", ".m4v", ".mov", ".3gp")


def track_tag(language: str, path: str = "") -> str | None:
    """The tag to set on a track of that file. A label that is no language has none."""
    from langcodes import Language

    if not (code := language_code(language)):
        return None
    parsed = Language.get(_BROADER.get(code, code))
    return parsed.to_alpha3("T" if PurePath(path).suffix.lower() in _TERMINOLOGICAL else "B")
