import pytest

from support.sandbox import Sandbox
from support.skills import HOLDOUT, PATH, SKILL, add_skill, calls_made, edit, fact_cases, jsonl


def refusal(repo, *arguments):
    """The one message of a command that could not start, and that left no trace."""
    before = repo.git("for-each-ref"), repo.files()
    done = repo.ork(*arguments, code=2)
    assert (done.stdout, done.stderr.lower().count("error: ")) == ("", 1)
    assert ((repo.git("for-each-ref"), repo.files()), calls_made()) == (before, 0)
    return done.stderr


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (HOLDOUT, jsonl(fact_cases(2)) + "{oops\n", f"{HOLDOUT}:3: this is not JSON"),
        (HOLDOUT, jsonl(fact_cases(2) * 2), f"{HOLDOUT}:3: the id h0 is already used on line 1"),
        (HOLDOUT, "\n", f"{HOLDOUT}: has no cases"),
        (
            HOLDOUT,
            jsonl([{"prompt": "a", "must": "b", "files": ["x"]}]),
            f"{HOLDOUT}:1: {PATH}/x is missing",
        ),
        (
            f"{PATH}/evals/rubric.json",
            '{"dimensions": [\n{"name": "a",\n"weight": -1}]}',
            "rubric.json:3: ",
        ),
        (".gitignore", "evals/\n", f"{HOLDOUT}: is ignored by git"),
        (".orkconfig", "\n[ork\n", ".orkconfig: bad config line 2"),
    ],
)
def test_a_bad_file_is_named_with_its_line(repo, path, text, message):
    add_skill(repo)
    repo.write(path, text)
    repo.commit()
    assert message in refusal(repo, "seal", "notes")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["promote", "note"], "did you mean notes?"),
        (["promote", "twin"], "2 skills are named twin: a/twin, b/twin"),
        (["promote", "a/twin"], "has no sealed holdout"),
        (["promote", "notes", "--from", "HEAD"], "does not differ from the champion"),
        (["promote", "notes", "--from=--help"], "is not a version, a revision or a path"),
        (["promote", "notes", "--runner", "gpt"], "there is no backend"),
        (["promote", "notes", "--runner", "command:no-such-program"], "was not found"),
        (["promote", "--all", "--shard", "3/2"], "I/N"),
        (["seal", "notes", "--margin", "nan"], "0 to 10"),
        (["seal", "notes", "--context", "../x", "-m", "why"], "is not in HEAD"),
        (["release", "notes", "-m", " "], "cannot be empty"),
        (["retire", "a/twin", "-m", "why"], "is not sealed"),
        (["retire", "notes", "--erase", "1.0.0", "-ymwhy", "--no-commit"], "cannot be staged"),
        (["decision", "log", "--mermaid", "--json"], "choose one"),
        (["handoff", "run", "--timeout", "nan"], "seconds above 0"),
        (["promote", "notes", "--timeout", "0"], "seconds above 0"),
        (["show", "abcdef"], "no record or skill"),
    ],
)
def test_bad_usage(sealed, arguments, message):
    for folder in "ab":
        sealed.write(f"{folder}/twin/SKILL.md", folder)
    edit(sealed, 12)
    assert message in refusal(sealed, *arguments)


def test_no_commits_yet(repo):
    add_skill(repo)
    for command in ("seal", "promote", "history"):
        assert "no commits yet" in refusal(repo, command, "notes")


def test_a_merge_in_progress(sealed):
    sealed.git("switch", "-c", "other")
    sealed.commit()
    sealed.git("switch", "main")
    sealed.git("merge", "--no-ff", "--no-commit", "other")
    edit(sealed, 12)
    for line in ("promote notes", "seal notes", "release notes -mx", "rollback notes 1.0.0 -y"):
        assert "a merge is in progress" in refusal(sealed, *line.split())


def test_a_move_that_is_not_committed(sealed):
    sealed.git("mv", PATH, "skills/moved")
    edit(sealed, 12, "skills/moved")
    assert "the move first" in refusal(sealed, "promote", "moved")


def test_a_deleted_entry_file(sealed):
    (sealed.root / SKILL).unlink()
    assert f"{SKILL}: is missing" in refusal(sealed, "promote", "notes")


def test_no_identity_shows_before_any_call(sealed, isolated_environment):
    (isolated_environment / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    edit(sealed, 12)
    assert "git config user.name" in refusal(sealed, "promote", "notes")


def test_not_a_repository(tmp_path):
    assert "not a git repository" in Sandbox(tmp_path).ork("list", code=2).stderr


def test_a_sha256_repository_is_refused_in_one_line(tmp_path):
    repo = Sandbox.create(tmp_path / "repo", "--object-format=sha256")
    assert refusal(repo, "list") == "error: repositories with sha256 object ids are not supported\n"
