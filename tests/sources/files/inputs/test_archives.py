import contextlib
import gzip
import io
import random
import subprocess
import sys
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.sources.files.inputs import entries
from kubectl_ocpcheck.sources.files.source import find_lines
from tests.support.inputs import as_bytes, names, packed, read, read_sources, write_tree
from tests.support.objects import manifest

FORMATS = ["tar", "gz", "xz", "bz2", "zip"]
NOISE = random.Random(1).randbytes(300_000)
FILES = {"./top/a.yaml": manifest("a"), "top/pod.log": NOISE, "top/b.yaml": manifest("b")}


def read_bytes(tmp_path, data):
    return read(write_tree(tmp_path, {"upload": data}) / "upload")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("on_stdin", [False, True])
def test_an_archive_is_known_by_its_content(tmp_path, monkeypatch, format, on_stdin):
    path = write_tree(tmp_path, {"upload.yaml": packed(FILES, format)}) / "upload.yaml"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    (source,) = read_sources("-" if on_stdin else path)
    path.unlink()
    origins = [item.origin for item in source.snapshot]
    shown = "<stdin>" if on_stdin else path
    assert [(o.file, o.editable) for o in origins] == [(f"{shown}/top/{n}.yaml", False) for n in "ab"]
    assert find_lines([source], [(origin, ("metadata", "name")) for origin in origins]) == [4, 4]
    assert source.snapshot.errors == []


def test_a_single_compressed_file(tmp_path):
    (only,) = read_bytes(tmp_path, gzip.compress(as_bytes(manifest("a"))))
    assert (only.origin.file, only.origin.editable) == (str(tmp_path / "upload"), False)


def test_an_archive_that_was_compressed_again(tmp_path):
    assert names(read_bytes(tmp_path, gzip.compress(packed(FILES, "gz")))) == ["a", "b"]


def test_backslashes_and_resource_forks_in_a_zip(tmp_path):
    files = {"top\\a.yaml": manifest("a"), "__MACOSX/top/._a.yaml": b"\0\5"}
    snapshot = read_bytes(tmp_path, packed(files, "zip"))
    assert ([item.origin.file for item in snapshot], snapshot.errors) == (
        [f"{tmp_path}/upload/top/a.yaml"],
        [],
    )


def test_inner_archives_are_not_opened(tmp_path):
    inner = {"inner.tar.gz": packed(FILES, "gz")}
    assert names(read_bytes(tmp_path, packed({**inner, "c.yaml": manifest("c")}))) == ["c"]
    with pytest.raises(OcpcheckError, match=r"only other archives.*inner\.tar\.gz"):
        read_bytes(tmp_path, packed(inner))


def test_a_format_that_is_not_read_is_named(tmp_path):
    with pytest.raises(OcpcheckError, match="Zstandard archives are not read"):
        read_bytes(tmp_path, b"\x28\xb5\x2f\xfd" + NOISE)


@pytest.mark.parametrize(
    ("format", "length"), [("tar", 1024), ("tar", 1100), ("tar", 200_000), ("gz", 200_000)]
)
def test_a_truncated_archive_gives_what_it_has_and_an_error(tmp_path, format, length):
    snapshot = read_bytes(tmp_path, packed(FILES, format)[:length])
    assert names(snapshot) == ["a"]
    assert ["cut short" in error.message for error in snapshot.errors] == [True]


def test_a_wrong_checksum_is_noticed(tmp_path):
    data = packed(FILES, "gz")
    assert [error.code for error in read_bytes(tmp_path, data[:-8] + bytes(8)).errors] == ["unreadable"]


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_UNPACKED_BYTES", 10_000), ("MAX_MEMBERS", 2), ("MAX_DOCUMENT_BYTES", 60)]
)
def test_reading_stops_at_a_limit(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(entries, limit, value)
    snapshot = read_bytes(tmp_path, packed(FILES, "gz"))
    assert (names(snapshot), [error.code for error in snapshot.errors]) == (["a"], ["limit"])


SMALL = {format: packed({"a.yaml": manifest("a"), "b.yaml": manifest("b")}, format) for format in FORMATS[1:]}


@given(st.sampled_from(FORMATS[1:]), st.integers(0, 400), st.binary(min_size=1, max_size=2))
def test_a_damaged_archive_gives_its_own_objects_or_a_message(tmp_path_factory, format, position, damage):
    data = SMALL[format][:position] + damage + SMALL[format][position + len(damage) :]
    with contextlib.suppress(OcpcheckError):
        snapshot = read_bytes(tmp_path_factory.mktemp("damaged"), data)
        assert snapshot.errors or set(names(snapshot)) <= {"a", "b"}


def header(type, size):
    member = tarfile.TarInfo("a.yaml")
    member.type, member.size = type, size
    return member.tobuf(tarfile.GNU_FORMAT)


BOMBS = {
    "gzip": lambda: gzip.compress(b" " * (1 << 20)) * 4000,
    "member": lambda: header(tarfile.REGTYPE, 1 << 40),
    "long name": lambda: header(tarfile.GNUTYPE_LONGNAME, 1 << 40),
    "YAML values": lambda: b"a:\n" + b"- {}\n" * 2_000_000,
    "JSON values": lambda: b"[" + b"{}," * 4_000_000 + b"{}]",
}
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
from kubectl_ocpcheck.model.objects.queries import FieldMask
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.sources.files.source import read_files
(source,) = read_files(sys.argv[1:], FieldMask(), Progress())
print(len(source.snapshot), {error.code for error in source.snapshot.errors})
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_under_a_cap_on_memory(tmp_path, bomb):
    write_tree(tmp_path, {"bomb": BOMBS[bomb](), "a.yaml": manifest("a")})
    command = [sys.executable, "-c", CAPPED, tmp_path / "bomb", tmp_path / "a.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("1 {'limit'}\n", "")
