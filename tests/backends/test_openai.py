import asyncio
import threading
import time
from email.utils import formatdate

import pytest

from gitork.backends.judging import read_grade
from gitork.backends.protocol import (
    CallFailed,
    Criterion,
    Export,
    Failure,
    File,
    Spend,
    Submission,
    Task,
)
from gitork.backends.spec import open_backend
from gitork.errors import OrkError
from support.servers import INPUT_TOKENS, OUTPUT_TOKENS, Answer, Grade, HttpError, OpenAIServer, Raw

EXPORT = Export("x", "x", (File("x/SKILL.md", b"../real.md", "symlink"), File("real.md", b"Real.")))


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(lambda request: "An answer.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        yield server


def test_a_run_sends_the_whole_skill_and_then_the_task(run, server):
    server.script = lambda request: Answer("答え", model="m-2027")
    files = [
        File("skills/x/references/a.md", b"Reference."),
        File("shared/b.md", b"Context."),
        File("skills/x/logo.png", b"\x89PNG"),
    ]
    reply = run("openai:m", files=files, given=[File("a.diff", b"+added")])

    assert (reply.text, reply.model) == ("答え", "m-2027")
    assert reply.spend == Spend(INPUT_TOKENS, OUTPUT_TOKENS)
    (request,) = server.requests
    assert set(request.body) == {"model", "messages"}
    assert request.system.startswith("Be brief.")
    for part in ('"references/a.md"', "Reference.", '"../../shared/b.md"', "Context.", "logo.png"):
        assert part in request.system
    assert request.prompt.startswith("Go.")
    assert "+added" in request.prompt


def test_a_binary_task_file_fails_before_any_call(run, server):
    with pytest.raises(CallFailed, match=r"a\.png") as failed:
        run("openai:m", given=[File("a.png", b"\x89PNG")])
    assert failed.value.failure is Failure.BAD_REQUEST
    assert not server.requests


def test_grading(grade, server):
    server.script = lambda request: Grade(6.5)
    reply = grade("openai:m", "The output.", dimensions=["読み やすさ"])
    asked = Submission(Task("Go."), "", (), None, (Criterion("読み やすさ"),))
    assert read_grade(reply.text, asked).scores == {"読み やすさ": 6.5}
    assert "The output." in server.requests[0].prompt


@pytest.mark.parametrize(
    ("response", "failure"),
    [
        (Answer("Half", stop="length"), Failure.TRUNCATED),
        (Answer("Half", stop="content_filter"), Failure.REFUSAL),
        (Answer("Wait", stop="tool_calls"), Failure.UNREADABLE),
        (Answer(refusal="No."), Failure.REFUSAL),
        (Answer(None), Failure.UNREADABLE),
        (Answer(" \n"), Failure.UNREADABLE),
        (Raw('{"choices": [{"message": {"content": "Half"}}]}'), Failure.UNREADABLE),
        (Raw('{"choices": []}'), Failure.UNREADABLE),
        (Raw('{"error": {"message": "down"}}'), Failure.ERROR),
        (Raw('{"error": {"code": 429, "message": "upstream"}}'), Failure.RATE_LIMIT),
        (Raw('{"error": {"code": 402, "message": "no credit"}}'), Failure.USAGE_LIMIT),
        (Raw('{"error": {"type": "rate_limit_error"}}'), Failure.RATE_LIMIT),
        (Answer("Half", stop="model_length"), Failure.TRUNCATED),
        (Answer("<think>The answer may be"), Failure.UNREADABLE),
        (Answer("<think>Hm.</think>\n"), Failure.UNREADABLE),
        (Raw("<html>", "text/html"), Failure.UNREADABLE),
        (Raw("<html>", "text/html", status=502), Failure.ERROR),
        (HttpError(400), Failure.BAD_REQUEST),
        (HttpError(401), Failure.NO_ACCESS),
        (HttpError(404), Failure.NO_ACCESS),
        (HttpError(429), Failure.RATE_LIMIT),
        (HttpError(429, "insufficient_quota"), Failure.USAGE_LIMIT),
        (HttpError(429, message="Slow down; see your usage limits."), Failure.RATE_LIMIT),
        (HttpError(500), Failure.ERROR),
    ],
)
def test_failures_are_named_and_tried_once(run, server, response, failure):
    server.script = lambda request: response
    with pytest.raises(CallFailed) as failed:
        run("openai:m")
    assert failed.value.failure is failure
    assert failed.value.is_own == (failure is Failure.REFUSAL)
    assert len(server.requests) == 1
    assert bool(failed.value.spend.output_tokens) == isinstance(response, Answer)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("-1", 0), ("inf", None), ("soon", None), ("date", pytest.approx(100, abs=10))],
)
def test_retry_after_is_passed_on(run, server, header, seconds):
    def script(request):
        value = formatdate(time.time() + 100, usegmt=True) if header == "date" else header
        return HttpError(429, headers={"Retry-After": value})

    server.script = script
    with pytest.raises(CallFailed) as failed:
        run("openai:m")
    assert failed.value.retry_after == seconds


def test_a_dead_server_is_a_failed_call(run, monkeypatch):
    with OpenAIServer(lambda request: "") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(CallFailed) as failed:
        run("openai:m")
    assert (failed.value.failure, failed.value.is_unreached) == (Failure.ERROR, True)


def test_it_works_again_after_a_cancelled_call_and_on_a_new_loop(server, tmp_path):
    backend = open_backend("openai:m", tmp_path)
    released = threading.Event()
    server.script = lambda r: "Late." if r.prompt == "slow" and released.wait(20) else r.system

    async def cancel_one_and_finish_one():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(backend.run(EXPORT, Task("slow")), 0.1)
        reply = await backend.run(EXPORT, Task("quick"))
        await backend.close()
        return reply.text

    for _ in range(2):
        assert asyncio.run(cancel_one_and_finish_one()).startswith("Real.")
    released.set()


def test_paths_of_local_models_are_not_published(run, server, tmp_path):
    assert run("openai:/home/me/small.gguf").model == "small.gguf"
    assert open_backend("openai:/home/me/small.gguf", tmp_path).label == "openai:small.gguf"
    assert run("openai:maker/small").model == "maker/small"


def test_the_fingerprint_follows_endpoint_and_model_but_not_the_key(monkeypatch, tmp_path):
    def fingerprint(model="a", path="a", key="a"):
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1/{path}")
        monkeypatch.setenv("OPENAI_API_KEY", key)
        return open_backend(f"openai:{model}", tmp_path).fingerprint

    assert fingerprint() == fingerprint(key="b")
    assert len({fingerprint(), fingerprint(model="b"), fingerprint(path="b")}) == 3


@pytest.mark.parametrize(
    ("name", "value"), [("OPENAI_BASE_URL", "localhost:8080"), ("OPENAI_API_KEY", "鍵")]
)
def test_a_malformed_setting_is_refused(monkeypatch, tmp_path, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(OrkError, match=name):
        open_backend("openai:m", tmp_path)
