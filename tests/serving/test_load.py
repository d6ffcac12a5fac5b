import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("matrex.serving.app", exc_type=ImportError)
from matrex.serving.lanes import Job, Lanes
from matrex.serving.queries import Limits

HEAD = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def reply_to(client, request):
    """All that the server says, up to its hanging up."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=10) as connection:
        connection.sendall(request)
        return connection.makefile("rb").read().decode()


def test_bodies_are_refused_before_they_end(serving, shouter):
    client = serving(shouter(), limits=Limits(body_bytes=1000, body_seconds=0.3))
    declared = reply_to(client, HEAD + b"Content-Length: 1000000000\r\n\r\n")
    chunked = reply_to(
        client, HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + (b"258\r\n" + b" " * 600 + b"\r\n") * 2
    )
    for reply in (declared, chunked):
        assert reply.startswith("HTTP/1.1 413") and "limit of 1,000 bytes" in reply
    assert reply_to(client, HEAD + b"Content-Length: 10\r\n\r\n{").startswith("HTTP/1.1 408")
    assert client.get("/health").json()["limits"]["body_bytes"] == 1000


def test_only_loopback_names_are_answered_unless_told(serving, shouter):
    local, public = serving(shouter()), serving(shouter(), local_only=False)
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:5000", "[::1]:5000"):
        assert local.get("/health", headers={"Host": host}).status_code == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", "["):
        assert local.get("/health", headers={"Host": host}).status_code == 403
        assert public.get("/health", headers={"Host": host}).status_code == 200


def test_a_failure_is_logged_without_its_text(serving, shouter, caplog):
    response = serving(shouter()).post(
        "/translate", json={"q": "fail secret", "source": "en", "target": "de"}
    )
    assert (response.status_code, response.json()) == (500, {"error": "Cannot translate text: KeyError"})
    assert "KeyError" in caplog.text and "in hypotheses" in caplog.text and "secret" not in caplog.text


def test_mixed_requests_at_once_get_their_own_answers(serving, en_es, sentences):
    client = serving(en_es)
    asked = [(line, at % 3) for at, line in enumerate(sentences * 2)] + [("\n".join(sentences * 12), 0)]

    def ask(q, alternatives):
        answer = client.post(
            "/translate", json={"q": q, "source": "en", "target": "es", "alternatives": alternatives}
        ).json()
        return [*answer["translatedText"].split("\n"), *answer.get("alternatives", [])]

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, *zip(*asked[::-1], strict=True)))[::-1]
    assert answers == [en_es.nbest(q.split("\n"), more + 1).texts() for q, more in asked]


async def while_held(model, first, *others):
    """Start the others while a worker is busy with the first."""
    lanes = Lanes(1)
    tasks = [asyncio.create_task(lanes.translate(Job(model, 1, first)))]
    await asyncio.to_thread(model.held.acquire)
    tasks += [asyncio.create_task(lanes.translate(Job(model, 1, lines))) for lines in others]
    await asyncio.sleep(0)
    return tasks


def test_waiting_jobs_share_a_call_and_one_that_fails_fails_alone(shouter):
    async def scenario():
        tasks = await while_held(model, ["hold"], ["a", "b"], ["fail"], ["c"])
        model.released.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    model = shouter()
    _, before, failure, after = asyncio.run(scenario())
    assert model.calls[1] == ["a", "b", "fail", "c"] and isinstance(failure, KeyError)
    assert [own[0].text for own in before + after] == ["A", "B", "C"]


def test_large_jobs_take_turns_and_never_hold_up_small_ones(shouter):
    async def scenario():
        *large, small = await while_held(model, ["hold" * 1000] * 9, ["x" * 4000], ["small"])
        assert (await small)[0][0].text == "SMALL"
        model.released.set()
        assert list(map(len, await asyncio.gather(*large))) == [9, 1]

    model = shouter()
    asyncio.run(scenario())
    assert "x" * 4000 in model.calls[2] and len(model.calls) > 4


def test_a_full_queue_turns_requests_away(shouter):
    async def scenario():
        tasks = await while_held(model, ["hold" * 1000], *[["x" * 2000]] * 32)
        model.released.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    model = shouter()
    assert [getattr(result, "status_code", 200) for result in asyncio.run(scenario())] == [200] * 32 + [429]
