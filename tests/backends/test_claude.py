"""The claude backend against a stand-in that prints the events it is given."""

import json
import os
from pathlib import PurePosixPath

import pytest

from gitork.backends.claude_plugin import plugin_root
from gitork.backends.protocol import CallFailed, Export, Failure, File, Spend
from gitork.backends.spec import open_backend
from gitork.errors import OrkError

STAND_IN = """\
#!/bin/sh
here=${0%/*}
case "$*" in
--version) cat "$here/version" ;;
*"auth status") cat "$here/auth" ;;
*--input-format*) grep -q initialize && cat "$here/commands" ;;
*) cat > "$here/stdin"; cat "$here/events"; exit "$(cat "$here/status")" ;;
esac
"""
LOADED = {"type": "system", "subtype": "init", "slash_commands": ["skill:x", "init"]}
NUDGE = {"type": "user", "message": {"content": "Go on."}, "isSynthetic": True}


def said(text, model="big", **extra):
    message = {"model": model, "content": [{"type": "text", "text": text}]}
    return {"type": "assistant", "message": message, **extra}


def used(tool):
    message = {"model": "big", "content": [{"type": "tool_use", "name": tool, "input": {}}]}
    return {"type": "assistant", "message": message}


def notice(text, **extra):
    return said(text, "<synthetic>", **extra)


def result(text="Hello.", **changes):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text, **changes}


def error(**changes):
    return result("It broke.", is_error=True, **changes)


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.write(claude=STAND_IN, version="1.0", auth='{"loggedIn": true}')
        (folder / "claude").chmod(0o755)
        self.offers("skill:x", "init")

    def write(self, **files):
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def offers(self, *names):
        response = {"response": {"commands": [{"name": name} for name in names]}}
        self.write(commands=json.dumps({"type": "control_response", "response": response}))

    def prints(self, *events, status=0):
        lines = ["a wrapper's greeting", *map(json.dumps, events)]
        self.write(events="\n".join(lines), status=str(status))


@pytest.fixture
def claude(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(stand_in.folder), prepend=os.pathsep)
    return stand_in


def test_a_run_names_the_model_that_answered_and_counts_them_all(claude, run):
    usage = {
        "helper": {"inputTokens": 900, "outputTokens": 90},
        "big": {"inputTokens": 1, "cacheReadInputTokens": 20, "outputTokens": 3},
    }
    claude.prints(LOADED, said("Hello."), result(modelUsage=usage, total_cost_usd=0.5))
    reply = run("claude:sonnet", given=[File("in/a.diff", b"")])
    assert (reply.text, reply.model, reply.spend) == ("Hello.", "big", Spend(921, 93, 0.5))
    sent = (claude.folder / "stdin").read_text()
    assert sent.startswith("/skill:x Go.")
    assert "in/a.diff" in sent


RUN_FAILURES = {
    "turn limit": (Failure.TRUNCATED, 1, [error(subtype="error_max_turns")]),
    "budget": (Failure.TRUNCATED, 1, [error(subtype="error_max_budget_usd")]),
    "401": (Failure.NO_ACCESS, 1, [error(api_error_status=401)]),
    "404": (Failure.NO_ACCESS, 1, [error(api_error_status=404)]),
    "429": (Failure.RATE_LIMIT, 1, [error(api_error_status=429)]),
    "529": (Failure.ERROR, 1, [error(api_error_status=529)]),
    "no connection": (Failure.ERROR, 1, [error(api_error="connection_failed")]),
    "usage": (
        Failure.USAGE_LIMIT,
        1,
        [
            notice("Limit.", error="rate_limit"),
            error(api_error_status=429, api_error="usage_limit_reached"),
        ],
    ),
    "signed out": (Failure.NO_ACCESS, 1, [error(api_error="no_credential")]),
    "refusal": (Failure.REFUSAL, 1, [error(stop_reason="refusal")]),
    "output limit": (Failure.TRUNCATED, 1, [error(api_error="max_output_tokens")]),
    "unknown error": (Failure.ERROR, 0, [said("Hello."), error()]),
    "unknown subtype": (Failure.ERROR, 0, [said("Hello."), result(subtype="error_new")]),
    "bad exit": (Failure.ERROR, 1, [said("Hello."), result()]),
    "blocked by a hook": (Failure.NOT_LOADED, 0, [notice("Blocked."), result("Blocked.")]),
    "no result": (Failure.ERROR, 0, [said("Hello.")]),
    "unknown shape": (Failure.UNREADABLE, 0, [said("Hello."), result(["Hello."])]),
    "empty": (Failure.UNREADABLE, 0, [said(""), result("")]),
    "only read": (Failure.UNREADABLE, 0, [said("Let me look."), used("Read"), result("")]),
    "in pieces": (Failure.TRUNCATED, 0, [said("Hel"), NUDGE, said("lo."), result("lo.")]),
    "error in a fork": (
        Failure.ERROR,
        0,
        [said("Reading."), notice("API Error", error="server_error"), result("API Error")],
    ),
    "stopped fork": (
        Failure.ERROR,
        0,
        [{"type": "system", "subtype": "task_notification"}, said("Reading."), result()],
    ),
}


@pytest.mark.parametrize("name", RUN_FAILURES)
def test_failed_runs(claude, run, name):
    failure, status, events = RUN_FAILURES[name]
    claude.prints(LOADED, *events, status=status)
    with pytest.raises(CallFailed) as failed:
        run("claude")
    assert failed.value.failure is failure
    assert failed.value.is_own == (name in ("turn limit", "refusal"))
    assert failed.value.is_outage == (name in ("529", "no connection", "error in a fork"))
    assert failed.value.is_unreached == (name == "no connection")


@pytest.mark.parametrize(
    ("events", "answer"),
    [
        ([said("42"), used("Glob"), said("That is all.")], "42\n\nThat is all."),
        ([said("One."), said("Two.")], "One.\n\nTwo."),
        ([said("42"), used("Glob"), NUDGE], "42"),
        ([said("Let me read a.txt first."), used("Read"), said("42")], "42"),
        ([said("Let me check. It is 42."), used("Read")], "Let me check. It is 42."),
        ([said("I'll write it."), used("Write"), NUDGE], ""),
        ([used("Agent"), said("Aside.", parent_tool_use_id="t"), said("42")], "42"),
        ([said("42", parent_tool_use_id="fork"), notice("NOTE: 42")], "42"),
        ([said("<think>41?</think>42")], "42"),
    ],
)
def test_the_answer_is_all_that_the_user_was_told(claude, run, events, answer):
    claude.prints(LOADED, *events, result(""))
    assert run("claude").text == answer


def test_advice_to_run_a_helper_names_the_users_own(claude, run):
    advice = 'run `cd && eval "$ORK_AWSAUTHREFRESH"` and retry'
    claude.prints(LOADED, result(advice, is_error=True), status=1)
    with pytest.raises(CallFailed, match="run your awsAuthRefresh command and retry"):
        run("claude")


def test_a_refused_flag_is_not_worth_retrying(claude, run):
    claude.prints(status=1)
    with pytest.raises(CallFailed) as failed:
        run("claude")
    assert failed.value.failure is Failure.BAD_REQUEST


@pytest.mark.parametrize("offered", [[], ["skill:y"], ["skill:x", "skill:y"]])
def test_an_answer_without_the_skill_is_not_used(claude, run, offered):
    claude.offers(*offered)
    claude.prints(LOADED, said("Hello."), result())
    with pytest.raises(CallFailed) as failed:
        run("claude")
    assert failed.value.failure is Failure.NOT_LOADED


def test_a_grade_is_the_structured_output(claude, grade):
    claude.prints(said("Hm."), result(structured_output={"scores": {"quality": 7}}))
    assert json.loads(grade("claude").text) == {"scores": {"quality": 7}}


@pytest.mark.parametrize(
    "ending",
    [result('{"scores": {"quality": 7}}'), error(subtype="error_max_structured_output_retries")],
)
def test_a_grade_outside_the_schema_fails_but_its_cost_counts(claude, grade, ending):
    claude.prints(said("Hm."), ending | {"total_cost_usd": 0.25})
    with pytest.raises(CallFailed) as failed:
        grade("claude")
    assert (failed.value.failure, failed.value.spend.cost_usd) == (Failure.UNREADABLE, 0.25)


def test_being_signed_out_or_not_installed_is_known_beforehand(claude, tmp_path, monkeypatch):
    claude.write(auth='{"loggedIn": false}')
    with pytest.raises(OrkError, match="not signed in"):
        open_backend("claude", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OrkError, match="not found"):
        open_backend("claude", tmp_path)


def test_the_fingerprint_follows_version_model_and_endpoint(claude, tmp_path, monkeypatch):
    def fingerprint(spec="claude", version="1.0", **variables):
        claude.write(version=version)
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            return open_backend(spec, tmp_path).fingerprint

    assert fingerprint() == fingerprint(ANTHROPIC_API_KEY="dummy")
    assert fingerprint(version="2.1.358 (Claude Code)") == fingerprint(
        version="2.1.359 (Claude Code)"
    )
    changes = [
        {},
        {"spec": "claude:haiku"},
        {"version": "1.1"},
        {"ANTHROPIC_BASE_URL": "http://127.0.0.1"},
        {"ANTHROPIC_MODEL": "haiku"},
    ]
    assert len({fingerprint(**change) for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("folder", "manifest_in", "root"),
    [
        ("skills/x", None, "."),
        ("plugins/p/skills/group/x", None, "plugins/p"),
        ("src/a/x", None, "."),
        ("src/a/x", "src", "src"),
        ("skills/x", "skills/x", "skills/x"),
    ],
)
def test_plugin_root(folder, manifest_in, root):
    files = (File(f"{manifest_in}/.claude-plugin/plugin.json", b"{}"),) if manifest_in else ()
    assert plugin_root(Export("x", folder, files)) == PurePosixPath(root)


def test_calls_in_flight_are_bounded_by_memory(claude, monkeypatch, tmp_path):
    monkeypatch.setattr("gitork.backends.claude.agents_that_fit", lambda: 11)
    assert open_backend("claude", tmp_path).jobs == 11
