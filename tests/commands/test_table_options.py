from pathlib import Path

import numpy as np
import pytest

import matrex as mx

EN, DE = "A dog runs on the beach today.", "Ein Hund rennt heute am Strand."


@pytest.fixture(autouse=True)
def files(cli):
    Path("a.csv").write_text(f"id,en,de,other\n1,{EN},{DE},xxx\n")
    Path("a.tsv").write_text(f"{EN}\t{DE}\n")
    Path("a.en").write_text(f"{EN}\n")
    Path("a.de").write_text(f"{DE}\n")


def test_score_takes_a_column(cli):
    assert "with --column" in cli("score", "a.csv", "a.csv").err
    assert "with --ref-column" in cli("score", "a.de", "a.tsv").err
    for arguments in ("a.csv a.csv --column de", "a.csv a.de --column de", "a.de a.tsv --ref-column 2"):
        assert "100.0" in cli("score", *arguments.split(), "-m", "chrf").out
    assert (
        "100.0" not in cli("score", "a.csv", "a.csv", "--column", "de", "--ref-column", "other").out.split()
    )


@pytest.mark.parametrize("test", ["a.csv", "a.tsv", "a.csv --test-column de"])
def test_clean_finds_the_sentences_of_a_table(cli, test):
    cli(
        "clean",
        "a.en",
        "a.de",
        "--threshold",
        0,
        "--drop-test",
        "--dropped",
        "d.tsv",
        "--test",
        *test.split(),
    )
    assert Path("d.tsv").read_text().startswith("1\ttest\t")


def test_clean_writes_no_lines_under_the_name_of_a_format(cli):
    assert "not as tmx" in cli("clean", "a.en", "a.de", "-o", "k.tmx", "k.de").err
    assert not Path("k.de").exists()


def test_rerank_train_takes_photos_from_a_column(cli, monkeypatch):
    class Seeing:
        def rescore(self, source, nbest):
            raise mx.InputError(f"saw {source.photos.present.tolist()}")

    monkeypatch.setattr(mx, "load_rescorer", lambda _: Seeing())
    np.save("photos.npy", np.zeros((1, 2048), np.float32))
    Path("dev.csv").write_text("en,de,photo\na,b,\nc,d,0\n")
    Path("lists").write_text("0 ||| b ||| F= 1 ||| 1\n1 ||| d ||| F= 1 ||| 1\n")
    options = "--dev-source dev.csv --columns en de --images photos.npy --image-column photo"
    assert (
        "saw [False, True]"
        in cli("rerank", "train", "lists", "--rescorer", "r", "-o", "m", *options.split()).err
    )
