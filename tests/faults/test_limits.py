"""Input far past each limit, under a cap on time and memory."""

import gzip
import struct
import zlib

import pytest
from xopen import xopen

import matrex as mx
from matrex_core.corpus import input_limits
from matrex_core.corpus.files import read_bytes

CAPS = """
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
"""


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        (["translate", "model"], b"ab", "big.gz, line 3: it is over 10 MB long"),
        (["lm", "train", "-o", "lm"], b"a\n", "big.gz expands to over 200 times"),
    ],
)
def test_ten_gigabytes_are_refused(files, process, command, text, cause):
    (files / "big.gz").write_bytes(gzip.compress(b"one\ntwo\n") + gzip.compress(text * 5_000_000) * 1000)
    outcome = process(*command, "big.gz", "--threads", 1, fault=CAPS, OPENBLAS_NUM_THREADS="1")
    assert outcome.returncode == 2 and cause in outcome.stderr and outcome.stderr.count("\n") == 1


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_what_is_within_the_limits_is_read_whole(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(input_limits, "_BLOCK_BYTES", 10_000)
    lines = ["the same"] * 20_000
    mx.write_lines(lines, path := tmp_path / f"text{suffix}")
    with xopen(path, threads=0) as file:
        assert file.read().splitlines() == mx.read_lines(path) == mx.read_side(path).lines() == lines
    if suffix:
        monkeypatch.setattr(input_limits, "_BYTES_TO_TELL", 150_000)
        monkeypatch.setattr(input_limits, "MOST_EXPANSION", 20)
        with pytest.raises(mx.InputError, match="expands"):
            mx.read_side(path)


def test_the_longest_line_and_documents_on_one_line(tmp_path):
    path, longest = tmp_path / "text", b"a" * input_limits.MOST_LINE_BYTES
    for content in (b"\n" + longest + b"\nb", b"<?xml version='1.0'?><a>" + longest + b"</a>"):
        path.write_bytes(content)
        assert read_bytes(path) == content
    path.write_bytes(b"\n" + longest + b"a\n")
    with pytest.raises(mx.InputError, match="line 2: it is over"):
        mx.read_lines(path)


def test_deep_trees(tmp_path):
    chain = "".join(f"{at + 1}\ta\t_\tX\t_\t_\t{at}\tdep\t_\t_\n" for at in range(20_000))
    for text in ("(A " * 1_000_000 + "a" + ")" * 1_000_000, chain):
        (tmp_path / "trees").write_text(text)
        with pytest.raises(mx.InputError, match=r"over 1,000 \w+ deep"):
            mx.read_trees(tmp_path / "trees")


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [9_000, 12_000, 32_000])
def test_large_pictures_are_refused_by_their_header(side):
    pixels = pytest.importorskip("matrex_core.photos.pixels", exc_type=ImportError)

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(1000))) + chunk(b"IEND")
    with pytest.raises(mx.InputError, match="too many pixels"):
        pixels.read_pixels(mx.Photos.of([png])[0])
