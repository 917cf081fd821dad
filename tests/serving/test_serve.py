import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import httpx
import pytest

from tests.processes import serving, shell
from wholeword.serving.bodies import MAX_TEXT
from wholeword.serving.guard import MAX_BODY


@pytest.fixture(scope="module")
def client(model_path):
    options = "--allow-host", "desk.test", "--allow-origin", "http://app.test:5173"
    with serving(model_path, *options) as (url, _), httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def test_it_answers_as_the_commands_do(client, model, model_path):
    answer = client.post("predict", json={"text": "See you tom", "k": 4})
    assert answer.json() == json.loads(shell("predict", model_path, "See you tom", "-k", 4, "--json").stdout)
    assert answer.headers["Wholeword-Replaces"] == "3"
    assert client.post("score", json={"text": "See you."}).json() == [asdict(row) for row in model.score("See you.")]
    assert client.get("health").json() == {"status": "ok"}
    assert client.base_url.host == "127.0.0.1"


def test_the_api_page_needs_no_network(client):
    assert {"/predict", "/score", "/health", "/phrases", "/learn"} <= set(client.get("openapi.json").json()["paths"])
    links = re.findall(r'(?:src|href)="(.*?)"', client.get("docs").text)
    assert links
    assert all(link.startswith("/") and client.get(link).is_success for link in links)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "Desk.test"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Origin": "http://app.test:5173"}, 200),
        ({"Origin": "http://app.test"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers, status):
    answer = client.post("predict", json={"text": "See"}, headers=headers)
    assert answer.status_code == status
    assert answer.headers.get("Access-Control-Allow-Origin") == (headers.get("Origin") if status == 200 else None)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (json.dumps({"text": "a" * (MAX_TEXT + 1)}), 413, "100000"),
        (" " * (MAX_BODY + 1), 413, "1,500,000"),
        ([b" " * 100_000] * 16, 413, "1,500,000"),
        ('{"text": "a", "k": 201}', 422, "200"),
        ('{"text": 3}', 422, "text"),
        ('{"text": "\\ud800"}', 422, "text"),
        ('{"txt": "a"}', 422, "text"),
        ("See you", 422, "JSON"),
    ],
    ids=range(8),
)
def test_a_bad_request_gets_a_short_answer(client, body, status, cause):
    answer = client.post(
        "predict", content=body, headers={"Content-Type": "application/json", "Origin": "http://app.test:5173"}
    )
    assert answer.status_code == status
    assert answer.headers["Access-Control-Allow-Origin"] == "http://app.test:5173"
    assert cause in answer.json()["detail"]
    assert len(answer.text) < 200


def test_twenty_clients_get_their_own_answers_in_flat_memory_and_nothing_is_logged(model, model_path):
    texts = [f"I met Quix{letter}ley. See you, Qu" for letter in "abcdefghijklmnopqrst"]
    expected = {text: [suggestion.word for suggestion in model.predict(text)] for text in texts}
    with serving(model_path) as (url, process), httpx.Client(base_url=url, trust_env=False, timeout=60) as client:

        def ask(text):
            assert [found["word"] for found in client.post("predict", json={"text": text}).json()] == expected[text]
            assert client.post("score", json={"text": text * 10}).is_success

        def megabytes_after(rounds):
            with ThreadPoolExecutor(20) as pool:
                list(pool.map(ask, texts * rounds))
            return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000

        warm = megabytes_after(3)
        assert megabytes_after(10) < warm + 5
        assert client.post("predict", json={"text": "Quix", "k": 0}).is_client_error
        process.terminate()
        assert process.communicate() == ("", "")


def test_sigterm_ends_it_while_a_client_stalls(model_path):
    with serving(model_path) as (url, process), socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as client:
        client.sendall(b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n")
        assert b"100" in client.recv(100)
        process.terminate()
        assert process.communicate(timeout=30) == ("", "")


def test_the_api_page_shows_the_error_body_that_is_sent(client):
    api = client.get("openapi.json").json()
    shown = api["paths"]["/predict"]["post"]["responses"]
    assert set(shown) == {"200", "4XX", "5XX"}
    schema = api["components"]["schemas"][shown["4XX"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]]
    assert {name: own["type"] for name, own in schema["properties"].items()} == {"detail": "string"}
    assert list(map(type, client.post("predict", json={}).json().values())) == [str]


def test_without_a_folder_there_are_no_profiles(client):
    assert "--profiles" in client.post("profiles", json={}).json()["detail"]
    assert client.post("predict", json={"text": "a"}, headers={"Authorization": "Bearer x"}).status_code == 401


def test_a_port_in_use_is_named(client, model_path):
    result = shell("serve", model_path, "--port", client.base_url.port)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "already in use" in result.stderr
