"""What kind of sound each of PocketSphinx's phones is."""

from collections.abc import Mapping

_KINDS = {
    "kind": {
        "vowel": "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW",
        "consonant": "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH",
    },
    "place": {
        "bilabial": "P B M W",
        "labiodental": "F V",
        "dental": "TH DH",
        "alveolar": "T D S Z N L R",
        "postalveolar": "SH ZH CH JH",
        "palatal": "Y",
        "velar": "K G NG",
        "glottal": "HH",
    },
    "manner": {
        "stop": "P B T D K G",
        "affricate": "CH JH",
        "fricative": "F V TH DH S Z SH ZH HH",
        "nasal": "M N NG",
        "liquid": "L R",
        "glide": "W Y",
    },
}


def articulation(counts: Mapping[str, int]) -> dict[str, dict[str, int]]:
    """Phones' counts summed by kind, and consonants' by place and by manner."""
    return {
        aspect: {
            kind: sum(counts.get(phone, 0) for phone in phones.split())
            for kind, phones in kinds.items()
        }
        for aspect, kinds in _KINDS.items()
    }
