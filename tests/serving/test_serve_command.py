import signal
import socket
import subprocess
import sys

import pytest

pytest.importorskip("matrex.serving.app", exc_type=ImportError)
httpx = pytest.importorskip("httpx")


@pytest.fixture
def saved(en_es, tmp_path):
    en_es.save(tmp_path / "model")
    return tmp_path / "model"


def test_it_serves_on_loopback_with_a_glossary_and_logs_no_text(saved, tmp_path):
    (tmp_path / "terms.tsv").write_text("hotel\tparador\n")
    command = [
        sys.executable,
        "-m",
        "matrex",
        "serve",
        saved,
        "--port",
        "0",
        "--glossary",
        tmp_path / "terms.tsv",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout if line.startswith("Serving"))
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False) as client:
                fields = {"q": "Where is the secret hotel?", "source": "en", "target": "es"}
                for more in ({}, {"format": "html"}, {"alignments": True}):
                    assert (
                        "parador" in client.post("/translate", params=fields | more).json()["translatedText"]
                    )
                assert client.get("/secret?q=secret", headers={"Host": "secret"}).status_code == 403
                broken = {"Content-Type": "multipart/form-data; boundary=b"}
                assert client.post("/translate", content="secret", headers=broken).status_code == 400
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stdout.read() == ""


def test_a_busy_port_is_one_line(cli, saved):
    with socket.create_server(("127.0.0.1", 0)) as other:
        outcome = cli("serve", saved, "--port", other.getsockname()[1])
    assert outcome.status == 2 and outcome.err.count("\n") == 1 and "already in use" in outcome.err


def test_a_missing_extra_is_named(saved):
    code = "import sys; sys.modules['uvicorn'] = None; from matrex.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", code, "serve", saved], capture_output=True, text=True)
    assert result.returncode == 2 and "'serve' extra" in result.stderr


def test_a_glossary_has_its_own_encoding(cli, saved, tmp_path):
    (tmp_path / "terms.csv").write_text("en,fr\nhotel,hôtel\n", "cp1252")
    command = "serve", saved, "--port", 0, "--glossary", tmp_path / "terms.csv"
    assert "with --glossary-encoding" in cli(*command).err
    assert "its header has en, fr" in cli(*command, "--glossary-encoding", "cp1252").err
