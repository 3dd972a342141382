"""Bytes of a file that are not UTF-8, such as the accents of Windows-1252. We never guess what they mean.

Each is held as a private-use character, so that YAML parsers accept it and an edit can write the byte back.
"""

import codecs
import re

_STAND_IN = re.compile("[\U0010fe80-\U0010feff]")
_FIRST_STAND_IN = 0x10FE00  # plus the byte
_DISTANCE = _FIRST_STAND_IN - 0xDC00  # from what Python's `surrogateescape` makes of it

NOT_UTF8 = "was read as UTF-8, but has bytes in another encoding"


def _to_stand_ins(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(_FIRST_STAND_IN + byte) for byte in error.object[error.start : error.end]), error.end


STAND_INS = "ocpcheck-stand-ins"  # for `errors`, in decoding UTF-8
codecs.register_error(STAND_INS, _to_stand_ins)


def to_surrogates(text: str) -> str:
    return _STAND_IN.sub(lambda found: chr(ord(found[0]) - _DISTANCE), text)


def has_undecoded_bytes(text: str) -> bool:
    return not text.isascii() and _STAND_IN.search(text) is not None


def mask_undecoded_bytes(text: str) -> str:
    """For display, with the usual replacement character."""
    return _STAND_IN.sub("\ufffd", text)


def may_be_same_text(one: str, other: str) -> bool:
    """Whether undecoded bytes may be all that makes two texts differ. Such a byte is never ASCII."""
    return has_undecoded_bytes(one + other) and _mask_non_ascii(one) == _mask_non_ascii(other)


def _mask_non_ascii(text: str) -> str:
    return re.sub(r"[^\x00-\x7f]+", "\ufffd", text)
