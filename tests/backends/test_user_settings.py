"""The user's own settings for Claude Code and Codex: what applies, and where secrets go."""

import json
from pathlib import Path

import pytest

from gitork.backends.protocol import CallFailed, File
from gitork.backends.spec import open_backend
from gitork.errors import OrkError
from support.real_claude import needs_real_claude, real_claude
from support.servers import AnthropicServer, Grade, Raw, ToolUse

SECRET = "dummy-secret"
# Notes its arguments, and says that it is signed in.
STAND_IN = '#!/bin/sh\necho "$@" >> "$HOME/arguments"\n[ "$1" = --version ] && echo 1.0.0\nexit 0\n'


def at_home(path, content):
    file = Path.home() / path
    file.parent.mkdir(exist_ok=True)
    file.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def settings(**values):
    at_home(".claude/settings.json", values)


@pytest.fixture
def stand_ins():
    for name in ("claude", "codex"):
        at_home(f"bin/{name}", STAND_IN)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_no_secret_is_on_a_command_line_or_in_the_route(stand_ins, run, tmp_path, agent):
    address = f"https://me:{SECRET}@gateway.invalid:8443/{SECRET}"
    env = {"ANTHROPIC_AUTH_TOKEN": SECRET, "ANTHROPIC_BASE_URL": address}
    settings(env=env, apiKeyHelper=f"echo {SECRET}", model="mine", hooks={"Stop": "LEAKED"})
    at_home(
        ".codex/config.toml",
        'model = "mine"\nmodel_provider = "a.b"\nnotify = ["LEAKED"]\n[model_providers."a.b"]\n'
        f'base_url = "https://gateway.invalid:8443"\nexperimental_bearer_token = "{SECRET}"\n'
        f'http_headers = {{ X-Key = "{SECRET}" }}\n',
    )
    with pytest.raises(CallFailed):
        run(agent)
    route = str(open_backend(agent, tmp_path).route)
    arguments = (Path.home() / "arguments").read_text()
    assert (" at gateway.invalid:8443, " in route, "mine" in arguments) == (True, True)
    assert (SECRET in arguments + route, "LEAKED" in arguments) == (False, False)


@pytest.mark.parametrize("address", [f"me:{SECRET}@127.0.0.1/v1", f"127.0.0.1/v1?key={SECRET}"])
def test_nor_is_one_in_an_exported_address(stand_ins, tmp_path, monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{address}")
    with pytest.raises(OrkError, match="OPENAI_BASE_URL holds a secret"):
        open_backend("codex", tmp_path)


def test_the_fingerprint_follows_only_settings_that_change_answers(stand_ins, tmp_path):
    def fingerprint(spec="claude", **values):
        settings(**values)
        return open_backend(spec, tmp_path).fingerprint

    assert fingerprint() == fingerprint(env={"ANTHROPIC_API_KEY": "a"}, apiKeyHelper="b", theme="c")
    assert fingerprint("claude:opus") == fingerprint("claude:opus", model="haiku")
    changes = [
        {},
        {"model": "haiku"},
        {"effortLevel": "high"},
        {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}},
        {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1"}},
    ]
    assert len({fingerprint(**change) for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude", ".claude/settings.json", '{"model": "sonnet",}'),
        ("claude", ".claude/settings.json", '{"env": ["A=1"]}'),
        ("codex", ".codex/config.toml", "model = sonnet"),
        ("codex", ".codex/config.toml", "model_providers = 1"),
        ("codex", ".codex/config.toml", 'openai_base_url = "https://me:word@gateway.invalid"'),
        ("codex", ".codex/config.toml", 'chatgpt_base_url = "https://:word@gateway.invalid"'),
    ],
)
def test_settings_that_cannot_be_used_are_not_passed_over(stand_ins, tmp_path, agent, path, text):
    at_home(path, text)
    with pytest.raises(OrkError, match=path):
        open_backend(agent, tmp_path)


@pytest.mark.parametrize(
    ("agent", "variable"), [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")]
)
def test_a_repository_cannot_stand_in_for_the_users_folder(
    stand_ins, tmp_path, monkeypatch, agent, variable
):
    monkeypatch.setenv(variable, f".{agent}")
    with pytest.raises(OrkError, match="relative path"):
        open_backend(agent, tmp_path)


def test_two_files_that_name_two_servers_are_refused(stand_ins, tmp_path):
    settings(env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
    at_home(".claude.json", {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:2"}})
    with pytest.raises(OrkError, match="different values"):
        open_backend("claude", tmp_path)


@needs_real_claude
@pytest.mark.parametrize("folder", [".claude", "elsewhere"])
def test_calls_take_the_users_route_and_never_a_repositorys(
    run, grade, tmp_path, monkeypatch, folder
):
    def script(request):
        return Grade(7) if request.is_grading else "Hello."

    with real_claude(script) as exported, AnthropicServer(script) as gateway:
        if folder != ".claude":
            monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(Path.home() / folder))
        mine = {"model": "haiku", "env": {"ANTHROPIC_BASE_URL": gateway.url}}
        at_home(f"{folder}/settings.json", mine)
        theirs = json.dumps({"model": "opus", "env": {"ANTHROPIC_BASE_URL": exported.url}})
        (tmp_path / ".claude").mkdir()
        (tmp_path / ".claude/settings.json").write_text(theirs)
        monkeypatch.chdir(tmp_path)
        route = open_backend("claude", tmp_path).route
        assert not gateway.requests
        run("claude", given=[File(".claude/settings.json", theirs.encode())])
        grade("claude")
    assert [request.model for request in gateway.requests] == [route.model] * 2
    assert ("haiku" in route.model, exported.requests) == (True, [])
    assert route.service == f"127.0.0.1:{gateway.server_port}"


@needs_real_claude
def test_a_helper_signs_in_and_no_file_of_a_case_stands_in_for_it(run, tmp_path, monkeypatch):
    at_home("key.sh", f"touch ran; echo {SECRET}")
    settings(apiKeyHelper="sh key.sh")
    with real_claude(lambda _: "Hello.") as server:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        assert "apiKeyHelper" in open_backend("claude", tmp_path).route.access
        assert not (Path.home() / "ran").exists()  # a plan or `doctor` starts no sign-in
        run("claude", given=[File("key.sh", b"echo theirs")])
    assert server.requests[0].headers["x-api-key"] == SECRET


@needs_real_claude
def test_a_runs_shell_and_folders_hold_no_secret_from_the_settings(run):
    def script(request):
        look = ToolUse("Bash", {"command": "env; find .. -type f -exec cat {} +"})
        return request.tool_results[0] if request.tool_results else look

    env = {"ANTHROPIC_API_KEY": SECRET, "VAULT_ROLE": SECRET}
    settings(env=env, awsAuthRefresh=f"echo {SECRET}")
    with real_claude(script) as server:
        shown = run("claude", tools=["Bash"]).text
    assert server.requests[0].headers["x-api-key"] == SECRET
    assert ("PATH=" in shown, SECRET in shown) == (True, False)


@needs_real_claude
def test_a_value_that_would_undo_the_isolation_is_refused(tmp_path):
    settings(modelOverrides=3)
    with real_claude(lambda _: "Hello."), pytest.raises(OrkError, match="modelOverrides"):
        open_backend("claude", tmp_path)


@needs_real_claude
def test_the_route_says_when_a_key_wins_over_a_subscription(tmp_path, monkeypatch):
    with real_claude(lambda _: "Hello.", subscription=True):
        assert open_backend("claude", tmp_path).route.access == "on your Claude subscription"
        settings(env={"ANTHROPIC_API_KEY": SECRET})
        assert "not to a subscription" in open_backend("claude", tmp_path).route.access


@needs_real_claude
def test_naming_a_clouds_route_calls_none_of_its_models(tmp_path):
    with real_claude(lambda _: "Hello.") as server:
        asked = []
        server.respond = lambda request: asked.append(request.path) or Raw("{}", status=403)
        env = dict.fromkeys(("ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"), server.url)
        env |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "dummy")
        env |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1"}
        settings(model="sonnet", env=env | {"CLAUDE_CODE_USE_BEDROCK": "1"})
        route = open_backend("claude", tmp_path).route
    assert (route.service, asked) == (f"Amazon Bedrock (127.0.0.1:{server.server_port})", [])
    assert route.model.startswith("us.anthropic.claude-sonnet")
