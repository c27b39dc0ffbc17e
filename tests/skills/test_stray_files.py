import json

import pytest

from gitork.stray_files import is_stray
from gitork.usage.checkout import find_checkout
from gitork.usage.store import open_store
from support.agent import PAGINATED
from support.practice import write_practice
from support.servers import OpenAIServer
from support.skills import HOLDOUT, PATH, edit, fact_cases, jsonl, skill_text, win

MARKER = "heron-marker"
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{MARKER}\n-----END OPENSSH PRIVATE KEY-----\n"
STRAYS = {
    ".env": f"TOKEN={MARKER}\n",
    ".DS_Store": MARKER,
    "scripts/deploy": KEY,
    "scripts/__pycache__/run.cpython-311.pyc": MARKER,
    "evals/.env.local": MARKER,
}


def plant(repo, folder=PATH):
    for name, text in STRAYS.items():
        repo.write(f"{folder}/{name}", text)


def assert_unstored_and_unharmed(repo, folder=PATH):
    assert MARKER not in repo.every_object()
    assert {name: repo.read(f"{folder}/{name}") for name in STRAYS} == STRAYS


def tracked(repo, folder=PATH):
    return repo.git("ls-tree", "-r", "--name-only", f"HEAD:{folder}").splitlines()


@pytest.fixture
def model(monkeypatch):
    """Answers with all that it is told."""
    with OpenAIServer(lambda request: request.text) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        yield server
    assert server.requests
    assert not any(MARKER in json.dumps(request.body) for request in server.requests)


@pytest.mark.parametrize(
    "path",
    [
        *(
            ".env",
            "a/.env.production",
            "prod.env",
            ".ENV",
            ".env-old",
            ".envrc",
            ".env.example.bak",
        ),
        *("tls/example.com.key", "id_rsa", "id_ed25519_work", ".aws/config", ".npmrc"),
        *("credentials.json", "client_secret_12.json", "a/.DS_Store", "._SKILL.md", "Thumbs.db"),
        *(".SKILL.md.swp", "SKILL.md~", "#SKILL.md#", "node_modules/a/b.js", ".env/bin/python"),
    ],
)
def test_these_names_are_stray(tmp_path, path):
    assert is_stray(tmp_path, path)


@pytest.mark.parametrize(
    "path",
    [
        *(".env.example", ".env.local.sample", "example.env", "id_rsa.pub", ".gitignore"),
        *("env.py", "references/secrets.md", "keys.md", "credentials.md", "environment.yml"),
        *("secrets/SKILL.md", "api.key/SKILL.md", ".mcp.json", "scripts/tokens.json"),
    ],
)
def test_these_names_are_ordinary(tmp_path, path):
    assert not is_stray(tmp_path, path)


@pytest.mark.parametrize(
    ("text", "is_key"),
    [
        (KEY, True),
        ("\ufeff" + KEY.replace("\n", "\r\n"), True),
        (json.dumps({"type": "service_account", "private_key": KEY}, indent=2), True),
        (f"Never commit a file like this:\n{KEY}", False),
        (jsonl([{"prompt": json.dumps({"private_key": KEY})}]), False),
        ("-----BEGIN PUBLIC KEY-----\nabc\n", False),
    ],
)
def test_a_key_is_known_by_its_text(tmp_path, text, is_key):
    (tmp_path / "file").write_bytes(text.encode())
    assert is_stray(tmp_path, "file") == is_key


def test_stray_files_do_not_make_a_skill_look_edited(sealed):
    before = sealed.json("list")
    plant(sealed)
    assert sealed.json("list") == before
    assert sealed.json("diff", "notes")["files"] == []
    assert "does not differ" in sealed.ork("promote", "notes", code=2).stderr
    assert "has not changed" in sealed.ork("release", "notes", "-m", "x", code=2).stderr
    assert_unstored_and_unharmed(sealed)


@pytest.mark.slow
def test_no_command_stores_sends_or_removes_them(sealed, model):
    plant(sealed)
    runner = ("--runner", "openai:m")
    write_practice(sealed, fact_cases(2))
    edit(sealed, 0)
    assert f"{PATH}/.env, " in sealed.ork("compare", "notes", *runner).stderr
    sealed.ork("promote", "notes", *runner, code=1)
    edit(sealed, 12)
    told = sealed.ork("promote", "notes", *runner).stderr
    assert f"`git add -f {PATH}/.env`" in told
    assert "DS_Store" not in told
    sealed.ork("cases", "draft", "notes", "--drafter", "openai:m", code=None)
    sealed.ork("seal", "notes", "--margin", 1, "-m", "Stricter")
    edit(sealed, 5)
    sealed.ork("release", "notes", "-m", "x")
    edit(sealed, 6)
    sealed.ork("release", "--all", "-m", "x")
    edit(sealed, 7)
    sealed.ork("rollback", "notes", "1.0.0", "--yes")
    sealed.ork("verify")
    assert_unstored_and_unharmed(sealed)


@pytest.mark.parametrize("folder", ["../draft", "drafts/notes", "hidden/notes"])
def test_a_draft_folder_gives_none_of_them(sealed, model, folder):
    sealed.write(".git/info/exclude", "hidden/\nprivate.txt\n")
    plant(sealed, folder)
    sealed.write(f"{folder}/private.txt", MARKER)
    sealed.write(f"{folder}/SKILL.md", skill_text(12))
    sealed.write(f"{folder}/.env.example", "TOKEN=\n")
    done = sealed.ork("promote", PATH, "--from", folder, "--runner", "openai:m", code=0)
    assert f"{folder}/.env, " in done.stderr
    assert ".env.example" in tracked(sealed)
    assert_unstored_and_unharmed(sealed, folder)


def test_evolve_leaves_them_out(agent, repo):
    agent.uses(5, PAGINATED)
    plant(repo, "skills/api")
    repo.ork("evolve", "api", "--apply", "add_pagination", "--drafter", "none")
    assert tracked(repo, "skills/api") == ["SKILL.md"]
    assert_unstored_and_unharmed(repo, "skills/api")


@pytest.mark.slow
def test_a_staged_file_is_the_users_choice_in_a_draft_too(sealed):
    sealed.write(f"{PATH}/test.pem", "first")
    sealed.git("add", f"{PATH}/test.pem")
    win(sealed, 7)
    assert "test.pem" in tracked(sealed)
    sealed.write("../draft/SKILL.md", skill_text(12))
    sealed.write("../draft/test.pem", "second")
    sealed.ork("promote", "notes", "--from", "../draft")
    assert sealed.git("show", f"HEAD:{PATH}/test.pem") == "second"


def test_a_case_that_needs_one_says_how_to_include_it(bare):
    bare.write(f"{PATH}/evals/files/.env", "A=1\n")
    bare.write(HOLDOUT, jsonl(case | {"files": ["evals/files/.env"]} for case in fact_cases()))
    refusal = bare.ork("seal", "notes", code=2, cwd="skills").stderr
    bare.run("sh", "-c", refusal.split("`")[1], cwd="skills")
    bare.ork("seal", "notes")
    assert "evals/files/.env" in tracked(bare)


@pytest.mark.parametrize("name", [".env", "ignored.txt"])
def test_a_file_that_is_no_longer_tracked_stays_on_disk(bare, name):
    bare.write(f"{PATH}/{name}", "old")
    bare.commit()
    bare.write(".git/info/exclude", "ignored.txt\n")
    bare.git("rm", "--cached", f"{PATH}/{name}")
    bare.ork("release", "notes", "-m", "Without it")
    assert (tracked(bare), bare.read(f"{PATH}/{name}")) == (["SKILL.md"], "old")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "mine"), [(".env", ".env"), ("config", "config/.env"), ("a.key/note", "a.key")]
)
@pytest.mark.parametrize("ignored", ["", ".env\n*.key\n"])
def test_a_rollback_does_not_write_over_one(bare, old, mine, ignored):
    bare.write(f"{PATH}/{old}", "old")
    bare.commit()
    bare.ork("release", "notes", "-m", "With it")
    bare.git("rm", f"{PATH}/{old}")
    bare.ork("release", "notes", "-m", "Without it")
    bare.write(".git/info/exclude", ignored)
    bare.write(f"{PATH}/{mine}", MARKER)
    refusal = bare.ork("rollback", "notes", "1.0.0", "--yes", code=2).stderr
    assert f"{PATH}/{mine}: is an untracked file of yours" in refusal
    assert bare.read(f"{PATH}/{mine}") == MARKER
    assert MARKER not in bare.every_object()


def test_the_usage_hook_has_the_same_idea_of_content(agent, repo):
    def files_of_last_use():
        agent.produce()
        with open_store(find_checkout(str(repo.root))) as store:
            return sorted(json.loads(store.value("SELECT files FROM contents ORDER BY id DESC")))

    plant(repo, "skills/api")
    for name in (".env.example", "test.pem", "SKILL.md~"):
        repo.write(f"skills/api/{name}", "x")
    repo.git("add", "skills/api/test.pem")
    repo.ork("release", "api", "-m", "x")
    assert files_of_last_use() == tracked(repo, "skills/api")
    assert tracked(repo, "skills/api") == [".env.example", "SKILL.md", "test.pem"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["release", "notes", "-m", "x"], "more.md"),
        (["release", "--all", "-m", "x"], "more.md"),
        (["seal", "notes", "--margin", 1, "-m", "x"], "evals/notes.txt"),
        (["promote", "notes"], "more.md"),
    ],
)
def test_other_untracked_files_are_named_before_the_commit(sealed, command, name):
    sealed.write(".git/hooks/commit-msg", "#!/bin/sh\necho committing\n", 0o755)
    plant(sealed)
    edit(sealed, 12)
    sealed.write(f"{PATH}/{name}", "")
    told = sealed.ork(*command).stderr
    assert told.index(".env") < told.index(name) < told.index("committing")
    assert name in tracked(sealed)


def test_a_skill_at_the_root_says_nothing_of_the_repositorys_env(repo):
    repo.write("SKILL.md", skill_text(1))
    repo.commit()
    repo.write(".env", MARKER)
    assert repo.ork("release", ".", "-m", "x").stderr == ""
