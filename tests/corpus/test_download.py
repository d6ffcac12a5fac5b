import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import matrex as mx


@pytest.fixture
def mirror(data, monkeypatch):
    """A server of the published files. A test may change `files`, or name one to `cut` short."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (content := server.files.get(self.path[1:])) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:1000] if self.path[1:] == server.cut else content)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in (data / "multi30k/download").iterdir()}
        server.cut, server.url = None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_corpus_arrives_ready_to_train_on(cli, mirror):
    for _ in range(2):
        status, _, err = cli("data", "multi30k", "--url", mirror.url)
        assert status == 0
    assert "Desmond Elliott" in err
    assert "non-commercial" in err
    for name, count in {"train": 29_000, "dev": 1_014, "test": 1_000}.items():
        assert len(mx.read_parallel(f"multi30k/{name}.en", f"multi30k/{name}.de")) == count


@pytest.mark.parametrize("message", ["SHA-256", "cut short", "404"])
def test_a_bad_transfer_leaves_nothing(cli, mirror, message):
    if message == "SHA-256":
        mirror.files["val.de.gz"] = gzip.compress(b"other\n")
    elif message == "cut short":
        mirror.cut = "val.de.gz"
    else:
        del mirror.files["val.de.gz"]
    status, _, err = cli("data", "multi30k", "-o", "here", "--url", mirror.url)
    assert (status, err.count("\n")) == (2, 1)
    assert message in err
    assert "val.de.gz" in err
    assert not Path("here").exists()


def test_ones_own_files_are_not_overwritten(cli, mirror):
    Path("test.de").write_text("mine\n")
    assert "will not overwrite test.de" in cli("data", "multi30k", "-o", ".", "--url", mirror.url).err
    assert [path.read_text() for path in Path().iterdir()] == ["mine\n"]
