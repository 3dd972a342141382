import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubectl_ocpcheck.documents.decode import decode, legible

TEXT = "name: café 🙂\r\nkind: x\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_each_encoding_gives_the_same_text(encoding, mark):
    decoded = decode((mark + TEXT).encode(encoding))
    assert decoded == (TEXT, encoding, mark.encode(encoding))
    assert decoded.encode("a: b") == f"{mark}a: b".encode(encoding)


def test_a_stray_windows_byte_leaves_the_utf_8_around_it_alone():
    assert legible(decode("é ".encode() + b"\x93quoted\x94 \x81").text) == "é “quoted” \ufffd"


@given(
    st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"\xff\xfe\0\0", b"a\0b\0"]), st.binary()
)
def test_any_bytes_round_trip(start, rest):
    decoded = decode(start + rest)
    assert decoded.encode(decoded.text) == start + rest
    assert len(legible(decoded.text)) == len(decoded.text)
