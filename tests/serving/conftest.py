import io
import socket
import threading
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

import matrex as mx
from decoder_bridge.nbest import NBestList
from matrex.demo.phrasebook import phrasebook
from matrex_core.progress import notice
from matrex_core.text.model import TextModel


class Shouter(mx.Translator):
    """It writes in capitals, keeps a list of its calls, and misbehaves when a line tells it to."""

    def __init__(self, source="en", target="de", uses_photos=False):
        self.text, self.uses_photos = TextModel(source, target, tokenized=True), uses_photos
        self.calls, self.held, self.released = [], threading.Semaphore(0), threading.Event()

    def hypotheses(self, source, n):
        lines = source.lines()
        self.calls.append(lines)
        for line in lines:
            if line.startswith("hold"):
                self.held.release()
                assert self.released.wait(30)
            if line.startswith("fail"):
                notice(f"About to fail on {line}")
                raise KeyError(line)
        seen = [
            f" [{len(photo.content)}]" if photo else ""
            for photo in map(source.photos.__getitem__, range(len(lines)))
        ]
        tokens = mx.Side.from_lines(line.upper() + size for line, size in zip(lines, seen, strict=True))
        return NBestList(
            np.arange(len(lines) + 1), tokens, np.zeros(len(lines)), np.zeros((len(lines), 0)), {}
        )


@pytest.fixture
def shouter():
    return Shouter


@pytest.fixture(scope="session")
def en_es():
    return mx.train(phrasebook("en", "es"))


@pytest.fixture(scope="session")
def zh_es():
    return mx.train(phrasebook("zh", "es"))


@pytest.fixture(scope="session")
def sentences():
    return phrasebook(unseen=True).source.lines()


@pytest.fixture
def png():
    file = io.BytesIO()
    pytest.importorskip("PIL.Image").new("RGB", (40, 30), "teal").save(file, "PNG")
    return file.getvalue()


@contextmanager
def _running(app):
    import httpx
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serving():
    """Start a server on loopback, with the arguments of `create_app`, and return a client of it."""
    pytest.importorskip("matrex.serving.app", exc_type=ImportError)
    with ExitStack() as stack:
        yield lambda *given, **options: stack.enter_context(_running(mx.create_app(*given, **options)))
