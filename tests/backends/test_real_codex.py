"""The codex backend against the real binary and a scripted server."""

import json
import re
import tempfile
from pathlib import Path

import pytest

from gitork.backends.protocol import CallFailed, Failure, File
from gitork.backends.spec import open_backend
from support.confinement import needs_bubblewrap, replace_bubblewrap
from support.real_codex import Code, needs_real_codex, real_codex
from support.servers import Answer, HttpError
from support.skills import PATH, edit, seal_new

pytestmark = needs_real_codex

PATCH = 'await tools.apply_patch("*** Begin Patch\\n*** Add File: a.txt\\n+hi\\n*** End Patch")'
SHOW_ENVIRONMENT = 'text(await tools.exec_command({cmd: "env"}))'


def said(request):
    return json.dumps(request.body["input"])


def doing(code):
    return lambda request: (
        "Done." if request.body["input"][-1]["type"].endswith("output") else Code(code)
    )


def test_a_run_gets_the_skill_and_none_of_the_users_own(run, isolated_environment):
    mine = isolated_environment / ".agents/skills/mine/SKILL.md"
    mine.parent.mkdir(parents=True)
    mine.write_text("---\nname: my-own-skill\ndescription: Mine.\n---\n")
    with real_codex(lambda _: "Hello.") as server:
        reply = run("codex:gpt-6.2-sol", "THE BODY")
    (request,) = server.requests
    assert (reply.text, reply.model, reply.spend.tokens) == ("Hello.", "gpt-6.2-sol", 110)
    assert "THE BODY" in said(request)
    assert "my-own-skill" not in said(request)


@pytest.mark.parametrize(
    ("code", "tools", "calls"),
    [
        (PATCH, [], []),
        (PATCH, ["Write"], ["Write"]),
        ('await tools.exec_command({cmd: "echo hi > a.txt"})', ["Write"], []),
        ('await tools.exec_command({cmd: "echo hi > a.txt"})', ["Bash"], ["Bash"]),
    ],
)
def test_it_writes_and_runs_commands_only_with_those_tools(run, code, tools, calls):
    with real_codex(doing(code)) as server:
        reply = run("codex", tools=tools)
    assert len(server.requests) == 2  # the model did try
    assert [call.name for call in reply.tool_calls] == calls
    assert [(file.path, file.data) for file in reply.written] == [("a.txt", b"hi\n")] * len(calls)


@pytest.mark.parametrize(
    ("response", "failure"),
    [
        (HttpError(401), Failure.NO_ACCESS),
        (HttpError(429, headers={"Retry-After": "1"}), Failure.RATE_LIMIT),
        (HttpError(429, "insufficient_quota"), Failure.USAGE_LIMIT),
        (HttpError(400, "invalid_request_error"), Failure.BAD_REQUEST),
        (HttpError(529), Failure.ERROR),
        (HttpError(500), Failure.ERROR),
        (Answer("Half", stop="max_output_tokens"), Failure.TRUNCATED),
        (Answer("Half", stop="content_filter"), Failure.REFUSAL),
        (Answer(refusal="No."), Failure.UNREADABLE),
    ],
)
def test_a_failure_is_never_an_answer(run, response, failure):
    with real_codex(lambda _: response), pytest.raises(CallFailed) as raised:
        run("codex")
    assert raised.value.failure is failure
    assert raised.value.is_outage == (failure is Failure.ERROR)


def test_a_server_that_is_not_there_is_no_slow_run(run):
    with real_codex(lambda _: "") as server:
        server.shutdown()
        server.server_close()
        with pytest.raises(CallFailed) as raised:
            run("codex")
    assert raised.value.is_unreached


def test_a_run_may_write_a_file_and_say_nothing(run):
    def script(request):
        return "" if request.body["input"][-1]["type"].endswith("output") else Code(PATCH)

    with real_codex(script):
        reply = run("codex", tools=["Write"])
    assert (reply.text, len(reply.written)) == ("", 1)


def test_the_users_provider_and_model_apply_and_their_secrets_stay_out_of_sight(run, tmp_path):
    def script(request):
        last = request.body["input"][-1]
        return json.dumps(last) if last["type"].endswith("output") else Code(SHOW_ENVIRONMENT)

    with real_codex(script) as server:
        config = Path.home() / ".codex/config.toml"
        secrets = 'experimental_bearer_token = "dummy-one"\nhttp_headers = {X-Team = "dummy-two"}'
        text = config.read_text().replace('env_key = "SCRIPTED_KEY"', secrets)
        config.write_text(f'model = "gpt-6.2-sol"\ndeveloper_instructions = "LEAKED"\n{text}')
        reply, route = run("codex", tools=["Bash"]), open_backend("codex", tmp_path).route
    request = server.requests[0]
    assert (request.model, reply.model, "LEAKED" in json.dumps(request.body)) == (
        "gpt-6.2-sol",
        "gpt-6.2-sol",
        False,
    )
    assert (
        request.headers.items()
        >= {"authorization": "Bearer dummy-one", "x-team": "dummy-two"}.items()
    )
    assert ("PATH=" in reply.text, "dummy-one" in reply.text, "dummy-two" in reply.text) == (
        True,
        False,
        False,
    )
    assert (
        str(route)
        == f"gpt-6.2-sol at 127.0.0.1:{server.server_port}, billed to the key in config.toml"
    )


def test_without_a_provider_in_the_config_the_environment_names_the_server(run, monkeypatch):
    with real_codex(lambda _: "Hello.") as server:
        (Path.home() / ".codex/config.toml").unlink()
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("CODEX_API_KEY", "dummy-key")
        assert run("codex").text == "Hello."


def test_codex_runs_and_judges_a_promotion(repo):
    def model(request):
        if "format" not in request.body["text"]:
            return "good" if "fact-5" in said(request) else "poor"
        score = 9 if "\\ngood\\n" in said(request) else 2
        return json.dumps({"reasoning": "", "scores": {"quality": score}})

    cases = [{"prompt": f"ask {n}", "must": ["is right"]} for n in range(2)]
    seal_new(repo, cases=cases, options=["--evidence", "margin"])
    edit(repo, 9)
    with real_codex(model):
        verdict = repo.json("promote", "notes", "--runner", "codex")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (2, 9)


def seal_a_commit_skill(repo, **keys):
    repo.write(f"{PATH}/evals/files/a.txt", "one\n")
    files = [{"from": "evals/files/a.txt", "to": ".", "commit": "Start"}]
    case = {"prompt": "Commit.", "files": files, "checks": [{"type": "commit"}], **keys}
    seal_new(repo, cases=[case], options=["--tools", "Bash", "--evidence", "margin"])
    repo.git("config", "ork.allowedTools", "Bash")
    edit(repo, 9)


def test_a_run_commits_and_no_program_that_it_names_in_git_runs_outside_its_sandbox(repo, tmp_path):
    mark = f"touch {tmp_path}/mark"
    commands = [
        "git commit -q --allow-empty -m Made",
        f"git config core.fsmonitor '{mark}'; git config filter.x.clean '{mark}; cat'",
        "echo '* filter=x' > .gitattributes; echo two > a.txt",
    ]
    code = f"await tools.exec_command({json.dumps({'cmd': '; '.join(commands)})});"
    code += PATCH.replace("a.txt", ".codex/a.txt")
    seal_a_commit_skill(repo, later_messages="Again.")
    with real_codex(lambda request: doing(code)(request) if "fact-5" in said(request) else "No."):
        won = repo.ork("promote", "notes", "--runner", "codex")
    assert "0.00 -> 10.00" in won.stdout
    assert not (tmp_path / "mark").exists()
    assert re.search("warning: .*challenger: the agent's own rules denied a write", won.stderr)
    assert "failed:" not in won.stderr


@needs_bubblewrap
def test_a_sandbox_that_does_not_start_is_refused_before_any_call(repo):
    seal_a_commit_skill(repo)
    # Codex takes the system's bubblewrap in place of its own only if the help suits it.
    replace_bubblewrap(
        '[ "$1" = --help ] && exec /usr/bin/bwrap --help; echo Forbidden >&2; exit 1'
    )
    with real_codex(lambda _: "Done.") as server:
        refusal = repo.ork("promote", "notes", "--runner", "codex", code=2).stderr
    assert "Codex's sandbox does not start: Forbidden" in refusal
    assert not server.requests


def test_the_proof_ignores_writable_folders_in_the_users_config_as_runs_do(tmp_path):
    with real_codex(lambda _: "Done."):
        roots = json.dumps([tempfile.gettempdir()])
        with (Path.home() / ".codex/config.toml").open("a") as config:
            config.write(f"[sandbox_workspace_write]\nwritable_roots = {roots}\n")
        backend = open_backend("codex", tmp_path)
        backend.require_sandbox_for(["Write"])
    assert backend._is_sandbox_proven


def test_a_denied_patch_is_reported_however_much_is_logged_after_it(run):
    denied = PATCH.replace("a.txt", ".codex/a.txt")
    misfit = PATCH.replace("Add File: a.txt", "Update File: a.txt\\n@@" + "\\n-not there" * 300)
    code = "".join(f"try {{ {patch} }} catch {{}}" for patch in (denied, misfit))
    with real_codex(doing(code)):
        assert run("codex", tools=["Write"], given=[File("a.txt", b"a\n")]).denied == ("Write",)


@pytest.mark.parametrize("status", [0, 6])
def test_a_command_that_fails_for_want_of_the_network_is_noticed_in_any_turn(run_case, status):
    command = f"echo 'curl: (6) Could not resolve host: example.invalid'; exit {status}"
    first_turn = doing(f"await tools.exec_command({json.dumps({'cmd': command})})")
    with real_codex(lambda request: "Bye." if "Thanks." in said(request) else first_turn(request)):
        reply = run_case("codex", tools=["Bash"], later_messages="Thanks.")
    assert reply.missed_the_network == bool(status)


def test_a_run_that_needs_the_network_is_told_which_runner_has_it(repo):
    seal_a_commit_skill(repo)
    command = json.dumps({"cmd": "echo 'Could not resolve host: example.invalid'; exit 6"})
    with real_codex(doing(f"await tools.exec_command({command})")):
        failed = repo.ork("promote", "notes", "--runner", "codex", code=4).stderr
        assert "to give it, use the runner claude and run" in failed
        repo.run("sh", "-c", re.findall(r"`(git ork seal.*?)`", failed)[-1])
        verdict = repo.json("promote", "notes", "--runner", "codex", code=1)
    assert verdict["lacked"] == ["the network"]
