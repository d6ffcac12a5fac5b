import pytest

import matrex as mx
from matrex.systems import recipe, stages


@pytest.fixture
def train(cli, monkeypatch):
    monkeypatch.setattr(stages, "WORTH_KEEPING", 0)
    pairs = mx.phrasebook()
    mx.write_lines(pairs.source.lines(), "train.en")
    mx.write_lines(pairs.target.lines(), "train.es")

    def run(output, *options, stop_at=0):
        calls, train_lm = [], recipe.train_lm

        def counted(*arguments):
            calls.append(1)
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            return train_lm(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(recipe, "train_lm", counted)
            return cli("train", "train.en", "train.es", "-o", output, *options)

    return run


@pytest.mark.parametrize(("stop_at", "resumed"), [(1, "trial phrase table"), (2, "final phrase table")])
def test_a_stopped_run_resumes_and_gives_the_same_model(stop_at, resumed, train, content, tmp_path):
    assert train("model", stop_at=stop_at).status and not (tmp_path / "model").exists()
    again = train("model", "--threads", 1)
    assert "Resuming with the word links" in again.err and resumed in again.err
    train("whole")
    assert content(mx.load("model")) == content(mx.load("whole"))
    assert not list(tmp_path.glob("*.stages"))


def test_stages_of_other_data_or_options_are_not_used(train, tmp_path):
    train("model", stop_at=1)
    assert "Resuming" not in train("model", "--max-phrase-length", 3, stop_at=1).err
    (tmp_path / "train.es").write_text((tmp_path / "train.es").read_text().replace("hotel", "hostal"))
    assert "Resuming" not in train("model", "--max-phrase-length", 3).err


def test_a_users_folder_of_that_name_is_left_alone(train, tmp_path):
    (tmp_path / "model.stages/notes").mkdir(parents=True)
    assert train("model", "--no-tune").status == 0
    assert [entry.name for entry in (tmp_path / "model.stages").iterdir()] == ["notes"]
