import json

import pytest

from gitork.backends.protocol import CallFailed, Failure, Spend
from gitork.backends.spec import open_backend
from gitork.errors import OrkError
from support.servers import Answer, AnthropicServer, Grade, HttpError, Raw


@pytest.fixture
def server(monkeypatch):
    with AnthropicServer(lambda request: Answer("Hello.", model="answering")) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


def test_the_skill_is_the_system_prompt(run, server):
    reply = run("anthropic:m", "THE BODY")
    (request,) = server.requests
    assert (reply.text, reply.model, reply.spend) == ("Hello.", "answering", Spend(100, 10))
    assert (request.system.strip(), request.prompt) == ("THE BODY", "Go.")
    assert "temperature" not in request.body
    assert "cache_control" in request.body["system"][0]


def test_a_judge_is_given_a_schema_that_the_api_takes(grade, server):
    server.script = lambda _: Grade(7)
    assert json.loads(grade("anthropic:m").text)["scores"] == {"quality": 7}
    assert "maximum" not in json.dumps(server.requests[0].schema)


@pytest.mark.parametrize(
    ("response", "failure"),
    [
        (HttpError(401), Failure.NO_ACCESS),
        (HttpError(400, message="Your credit balance is too low."), Failure.USAGE_LIMIT),
        (HttpError(400, message="prompt is too long"), Failure.BAD_REQUEST),
        (Answer("Half", stop="model_context_window_exceeded"), Failure.TRUNCATED),
        (Answer("{", stop="schema_enforcement_failed"), Failure.UNREADABLE),
        (" ", Failure.UNREADABLE),
        (Raw("<html>", "text/html"), Failure.UNREADABLE),
    ],
)
def test_a_failure_is_never_an_answer(run, server, response, failure):
    server.script = lambda _: response
    with pytest.raises(CallFailed) as raised:
        run("anthropic:m")
    assert raised.value.failure is failure


def test_the_key_the_version_and_a_gateways_headers_are_sent(run, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: tools\nX-Trace: a:b")
    run("anthropic:m")
    sent = {"authorization": "Bearer dummy-key", "anthropic-version": "2026-10-21"}
    sent |= {"x-team": "tools", "x-trace": "a:b"}
    assert server.requests[0].headers.items() >= sent.items()


@pytest.mark.parametrize(
    ("spec", "variable", "value"),
    [
        ("anthropic:m", "ANTHROPIC_CUSTOM_HEADERS", "X-Key: hunter2é"),
        ("anthropic:m", "ANTHROPIC_CUSTOM_HEADERS", "X-Këy: hunter2"),
        ("anthropic:m", "ANTHROPIC_CUSTOM_HEADERS", "Key hunter2: a"),
        ("openai:m", "OPENAI_ORG_ID", "hunter2\nb"),
    ],
)
def test_a_header_that_cannot_be_sent_is_refused_and_not_shown(
    server, tmp_path, monkeypatch, spec, variable, value
):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv(variable, value)
    with pytest.raises(OrkError, match=variable) as raised:
        open_backend(spec, tmp_path)
    assert "hunter2" not in f"{raised.value.message} {raised.value.fix}"


def test_a_gateway_that_refuses_output_config_gets_the_schema_in_the_prompt(grade, server):
    refusal = HttpError(400, message="output_config: Extra inputs are not permitted")
    server.script = lambda request: refusal if "output_config" in request.body else '{"a": 1}'
    assert grade("anthropic:m").text == '{"a": 1}'
    assert '"required"' in server.requests[-1].system


def test_a_redirect_is_followed_only_within_one_server(run, server):
    def redirect(url):
        return Raw("", status=307, headers={"Location": f"{url}/v1/messages?moved"})

    server.script = lambda request: "Here." if "moved" in request.path else redirect(server.url)
    assert run("anthropic:m").text == "Here."
    with AnthropicServer(lambda _: "Elsewhere.") as other:
        server.script = lambda _: redirect(other.url)
        with pytest.raises(CallFailed, match="redirects to"):
            run("anthropic:m")
    assert other.requests == []


@pytest.mark.parametrize(
    ("spec", "problem"),
    [("anthropic", "needs a model"), ("anthropic:m", "no key"), ("codex", "does not work here")],
)
def test_what_is_missing_shows_before_any_call(spec, problem, tmp_path):
    with pytest.raises(OrkError, match=problem):
        open_backend(spec, tmp_path)
