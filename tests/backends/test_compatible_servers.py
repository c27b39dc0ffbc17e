"""Servers that speak OpenAI's API in their own ways."""

import asyncio
import json
import sys

import pytest

from gitork.backends.protocol import CallFailed, Export, Failure, File, Question, Task
from gitork.backends.spec import open_backend
from gitork.backends.triggering import did_trigger
from gitork.errors import OrkError
from support.servers import Answer, HttpError, OpenAIServer, Raw

QUESTION = Question("Count.", "How many?", {"type": "object", "required": ["number"]})
LONG_SKILL = "".join(f"Reference line {n} of the manual.\n" for n in range(1500))


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(lambda request: "An answer.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        yield server


@pytest.fixture
def in_turn(server, tmp_path):
    """Makes calls on one backend. Each gives its reply, or its failure."""

    def in_turn(*calls):
        async def outcome(call):
            try:
                return await call(backend)
            except CallFailed as error:
                return error

        async def outcomes():
            results = [await outcome(call) for call in calls]
            await backend.close()
            return results

        backend = open_backend("openai:m", tmp_path)
        return asyncio.run(outcomes())

    return in_turn


def asking(backend):
    return backend.answer(QUESTION)


def running(skill):
    export = Export("x", "x", (File("x/SKILL.md", skill.encode()),))
    return lambda backend: backend.run(export, Task("Go."))


def completion(content="Fine.", tokens=100, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": "stop"}
    return Raw(json.dumps({"choices": [choice], "usage": {"prompt_tokens": tokens}}))


THINKING_PART = {"type": "thinking", "thinking": [{"type": "text", "text": "Lima?"}]}


@pytest.mark.parametrize(
    "response",
    [
        "<think>\nLima?\n</think>\n\nCusco",
        " <think></think><think>Lima?</think>Cusco",
        "Lima? No.\n</think>\n\nCusco",
        "Lima? No.</think>Cusco",
        completion("Cusco", reasoning_content="Lima?", reasoning="Lima?"),
        completion([THINKING_PART, {"type": "text", "text": "Cus"}, {"text": "co"}]),
        Answer("Cusco", stop="eos"),
        Answer("Cusco", stop="STOP"),
    ],
)
def test_only_the_answer_is_read(run, server, response):
    server.script = lambda _: response
    assert run("openai:m").text == "Cusco"


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Go.", "Split the reply at `</think>`."),
        ("Go.", "It ends at the </think> tag."),
        ("Go.", "Like this:\n```\nreasoning\n</think>\n```"),
        ("Go.", "Like this: <think>reasoning</think>answer"),
        ("Repeat: a</think>b", "a</think>b"),
    ],
)
def test_an_answer_about_the_tag_stays_whole(run, server, prompt, text):
    server.script = lambda _: text
    assert run("openai:m", prompt=prompt).text == text


def test_json_may_follow_reasoning_and_come_in_a_fence(server, in_turn):
    export = Export("x", "x", (File("x/SKILL.md", b"Skill."),))
    server.script = lambda _: '<think>{"load": false}</think>\n```JSON\n{"load": true}\n```\n'
    offered, asked = in_turn(lambda backend: backend.trigger(export, Task("Go.")), asking)
    assert (did_trigger(offered), asked.text) == (True, '{"load": true}')


@pytest.mark.parametrize("takes", [["json_object", None], [None]])
def test_a_refused_format_gives_way_to_the_schema_in_the_prompt(server, in_turn, takes):
    def format_of(request):
        return request.body.get("response_format", {}).get("type")

    refusal = HttpError(400, message="This response_format type is unavailable now")
    server.script = lambda request: '{"number": 1}' if format_of(request) in takes else refusal
    assert [reply.text for reply in in_turn(asking, asking)] == ['{"number": 1}'] * 2
    refused = [each for each in ("json_schema", "json_object") if each not in takes]
    assert list(map(format_of, server.requests)) == [*refused, takes[0], takes[0]]
    assert json.dumps(QUESTION.schema) in server.requests[-1].system


def test_a_server_that_drops_the_schema_gets_it_in_the_prompt_next_time(server, in_turn):
    server.script = lambda request: '{"number": 1}' if '"number"' in request.system else "One."
    assert [reply.text for reply in in_turn(asking, asking)] == ["One.", '{"number": 1}']


@pytest.mark.parametrize(
    "response",
    [
        Raw('{"error": {"code": 502, "message": "Provider returned error"}}'),
        Raw('{"choices": [{"message": {"content": "Half"}, "error": {"code": 502}}]}'),
        Answer("Half", stop="insufficient_system_resource"),
        HttpError(503),
    ],
)
def test_an_outage_is_known_for_one(server, in_turn, response):
    server.script = lambda _: response
    (failed,) = in_turn(asking)
    assert (failed.failure, failed.is_outage, failed.is_unreached) == (Failure.ERROR, True, False)


def test_azures_wait_and_address(server, in_turn, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1/?api-version=preview")
    server.script = lambda _: HttpError(429, headers={"retry-after-ms": "1500", "retry-after": "2"})
    assert in_turn(asking)[0].retry_after == 1.5
    assert server.requests[0].path == "/v1/chat/completions?api-version=preview"


@pytest.mark.parametrize(
    "address", ["http:/127.0.0.1/v1", "http:127.0.0.1", "http://127.0.0.1/v\t1"]
)
def test_a_mistyped_address_is_refused(tmp_path, monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    with pytest.raises(OrkError, match="OPENAI_BASE_URL is not"):
        open_backend("openai:m", tmp_path)


def tokens_in(request):
    return len(request.text) // 4


@pytest.mark.parametrize(
    "count",
    [
        lambda request: min(tokens_in(request), 4096),
        lambda request: min(tokens_in(request), 12288),  # which loses only a twentieth
        lambda request: tokens_in(request) if tokens_in(request) < 4096 else 2050,
    ],
)
def test_a_prompt_that_the_server_cut_is_a_failed_call(server, in_turn, count):
    server.script = lambda request: completion(tokens=count(request))
    first, second, short = in_turn(*map(running, (LONG_SKILL, LONG_SKILL, "Be brief.")))
    assert (first.failure, second.failure) == (Failure.PROMPT_CUT,) * 2
    assert ("context" in first.detail, first.is_own, short.text) == (True, False, "Fine.")
    assert len(server.requests) == 5  # two of them to make sure, once


@pytest.mark.parametrize(
    "count",
    [
        lambda request: len(request.text) // 9,
        lambda request: 2048 if request.system.startswith("Reference") else tokens_in(request),
        lambda request: 4096,
    ],
    ids=["dense tokeniser", "cached tokens left out", "no real count"],
)
def test_a_low_count_alone_is_no_cut(server, in_turn, count):
    server.script = lambda request: completion(tokens=count(request))
    first, second = in_turn(running(LONG_SKILL), running(LONG_SKILL))
    assert (first.text, first.spend) == ("Fine.", second.spend)
    assert first.overhead.tokens == sum(map(count, server.requests[1:-1])) > 0
    assert second.overhead.tokens == 0


@pytest.mark.parametrize("cut_to", [4096, 2050])
def test_a_prompt_that_just_fits_does_not_vouch_for_a_longer_one(server, in_turn, cut_to):
    server.script = lambda r: completion(tokens=tokens_in(r) if tokens_in(r) < 4096 else cut_to)
    fits, longer = in_turn(running("x" * 16_000), running("x" * 17_500))
    assert (fits.text, longer.failure) == ("Fine.", Failure.PROMPT_CUT)


def test_nor_for_a_shorter_one_of_more_tokens(server, in_turn):
    server.script = lambda r: completion(tokens=min(tokens_in(r) + r.text.count("語"), 4096))
    fits, denser = in_turn(running("x" * 16_000), running("語" * 4_000))
    assert (fits.text, denser.failure) == ("Fine.", Failure.PROMPT_CUT)


def test_a_usual_count_costs_no_further_request(server, in_turn):
    server.script = lambda request: completion(tokens=tokens_in(request))
    assert in_turn(running(LONG_SKILL))[0].text == "Fine."
    assert len(server.requests) == 1


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(server, in_turn, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:hunter2@127.0.0.1:{server.server_port}")
    (failed,) = in_turn(asking)
    assert (failed.failure, "ALL_PROXY" in failed.detail) == (Failure.NO_ACCESS, True)
    assert "hunter2" not in failed.detail


def test_a_socks_proxy_without_its_package_names_it(server, in_turn, monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_port}")
    assert "socksio" in in_turn(asking)[0].detail
