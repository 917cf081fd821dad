import asyncio
import stat
from dataclasses import asdict

import httpx
import pytest
from fastapi.testclient import TestClient

from tests.processes import serving
from wholeword.serving import people
from wholeword.serving.app import make_app

SAID = "Please bring Quixley my inhaler."


@pytest.fixture
def client(model, tmp_path):
    app = make_app(model, profiles=tmp_path / "profiles", origins=["http://app.test"])
    with TestClient(app, base_url="http://localhost") as client:
        yield client


def person(client):
    return {"Authorization": "Bearer " + client.post("profiles", json={}).json()["token"]}


def words(client, text, headers=None):
    return [own["word"] for own in client.post("predict", json={"text": text}, headers=headers).json()]


def test_it_answers_as_a_session_does_and_nothing_passes_between_people(client, model):
    one, other, session = person(client), person(client), model.session(watching=False)
    assert client.post("learn", json={"text": SAID}, headers=one).json() == {}
    session.learn(SAID)
    body = {"text": "Please bring Qu", "k": 2}
    for route, found in (("predict", session.predict), ("phrases", session.phrases)):
        assert client.post(route, json=body, headers=one).json() == list(map(asdict, found(**body)))
    characters = client.post("next-characters", json=body, headers=one).json()
    assert list(characters) == [*[own for own in session.next_characters(body["text"]) if own][:2], ""]
    assert sum(characters.values()) == pytest.approx(1)
    assert "Quixley" in words(client, "Please bring Qu", one)
    assert "Quixley" not in words(client, "Please bring Qu", other) + words(client, "Please bring Qu")


def test_only_learn_teaches_and_it_learns_what_was_typed_before(client):
    own = person(client)
    for end in range(len(SAID) + 2):
        words(client, (SAID + " ")[:end], own)
    words(client, "", own)
    assert client.get("profile", headers=own).json() == {"words": {}, "sentences": {}, "blocked": []}
    client.post("learn", json={"text": SAID}, headers=own)
    assert client.get("profile", headers=own).json()["sentences"] == {SAID: 1}


def test_blocking_forgetting_and_erasing(client, tmp_path):
    own = person(client)
    client.post("learn", json={"text": SAID + "\nSee the dog.\nSee the cat."}, headers=own)
    client.post("block", json={"words": ["quixley"]}, headers=own)
    assert "Quixley" not in words(client, "Qu", own)
    client.post("unblock", json={"words": ["quixley"]}, headers=own)
    assert "Quixley" in words(client, "Qu", own)
    body = {"words": ["quixley"], "sentences": ["See the dog."]}
    assert client.post("forget", json=body, headers=own).json() == {"words": ["Quixley"]}
    assert (shown := client.get("profile", headers=own)).json()["sentences"] == {"See the cat.": 1}
    assert shown.headers["Cache-Control"] == "no-store"
    assert client.delete("profile", headers=own).is_success
    assert not list((tmp_path / "profiles").iterdir())
    assert client.get("profile", headers=own).status_code == 401


@pytest.mark.parametrize("token", ["nope", "../../x", "", "a" * 5000, None])
def test_an_unknown_token_gets_401_and_makes_no_file(client, tmp_path, token):
    headers = {"Origin": "http://app.test"} | ({} if token is None else {"Authorization": f"Bearer {token}".strip()})
    answers = [
        client.post(route, json={"text": "a"}, headers=headers)
        for route in ["learn", *["predict"] * (token is not None)]
    ]
    for answer in [*answers, client.get("profile", headers=headers), client.delete("profile", headers=headers)]:
        assert answer.status_code == 401
        assert answer.headers["Access-Control-Allow-Origin"] == "http://app.test"
    assert not list((tmp_path / "profiles").iterdir())


def test_another_site_may_send_a_token(client):
    asked = {"Access-Control-Request-Method": "DELETE", "Access-Control-Request-Headers": "authorization,content-type"}
    assert client.options("profile", headers=asked | {"Origin": "http://app.test"}).is_success


def test_edits_come_with_suggestions_or_alone(client, model):
    edit = asdict(model.session().accept("See you tomor", "ow", "tomorrow"))
    assert client.post("predict", json={"text": "See you tomor", "after": "ow"}).json()[0]["edit"] == edit
    assert client.post("accept", json={"text": "See you tomor", "after": "ow", "suggestion": "tomorrow"}).json() == edit


def test_a_profile_outlives_a_kill_and_no_file_or_log_has_its_token(model_path, tmp_path):
    folder, own = tmp_path / "profiles", None
    for _ in range(2):
        with (
            serving(model_path, "--profiles", folder) as (url, process),
            httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        ):
            if not own:
                client.post("learn", json={"text": SAID}, headers=(own := person(client)))
            assert "Quixley" in words(client, "Qu", own)
            process.kill()
            assert process.communicate() == ("", "")
    (path,) = folder.iterdir()
    token = own["Authorization"].split()[1]
    assert len(token) > 40
    assert token not in path.name
    assert token.encode() not in path.read_bytes()
    assert [stat.S_IMODE(own.stat().st_mode) for own in (folder, path)] == [0o700, 0o600]


def test_profiles_and_open_sessions_are_limited(client, monkeypatch):
    monkeypatch.setattr(people, "MAX_PROFILES", 4)
    monkeypatch.setattr(people, "MAX_SESSIONS", 2)
    closed, everyone = [], [person(client) for _ in range(4)]
    monkeypatch.setattr("wholeword.Session.close", lambda session: closed.append(session))
    assert client.post("profiles", json={}).status_code == 507
    for number, own in enumerate(everyone):
        client.post("learn", json={"text": f"Quixley{number}"}, headers=own)
    assert len(closed) == 2
    assert [words(client, "Qu", own)[0] for own in everyone] == [f"Quixley{number}" for number in range(4)]


def test_a_damaged_profile_hides_its_path_and_can_be_erased(client, tmp_path):
    own = person(client)
    next((tmp_path / "profiles").iterdir()).write_text("damaged")
    answer = client.post("predict", json={"text": "a"}, headers=own)
    assert answer.status_code == 507
    assert tmp_path.name not in answer.text
    assert client.delete("profile", headers=own).is_success


def test_a_long_text_is_read_once_and_in_steps(client, model, text, monkeypatch):
    own, read, embed = person(client), [], model.network.reader.embed
    assert words(client, text[:5000] + "See y", own) == [found.word for found in model.predict(text[:5000] + "See y")]
    monkeypatch.setattr(model.network.reader, "embed", lambda tokens: read.append(len(tokens.texts)) or embed(tokens))
    words(client, text[:5000] + "See you ", own)
    assert 0 < sum(read) < 100


def test_one_endless_word_is_not_read_again_at_every_step(client, model, monkeypatch):
    read, embed = [], model.network.reader.embed
    monkeypatch.setattr(model.network.reader, "embed", lambda tokens: read.extend(tokens.texts) or embed(tokens))
    assert client.post("predict", json={"text": "a" * 30_000}).is_success
    assert 30_000 <= sum(map(len, read)) < 5 * 30_000


def test_keys_are_answered_while_a_long_text_is_scored(model, text):
    async def finished_in_order():
        transport, order = httpx.ASGITransport(make_app(model)), []
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:

            async def ask(route, own, times):
                for _ in range(times):
                    order.append((route, await client.post(route, json={"text": own})))
                    await asyncio.sleep(0)

            await asyncio.gather(ask("score", text, 1), ask("predict", "See y", 5))
        return order

    order = asyncio.run(finished_in_order())
    assert [route for route, _ in order] == ["predict"] * 5 + ["score"]
    assert [row["bits"] for row in order[-1][1].json()] == pytest.approx(
        [row.bits for row in model.score(text)], abs=1e-2
    )
