"""gitork's commits, and the user's own pre-commit and commit-msg hooks."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

import gitork
from support.agent import PAGINATED
from support.decisions import TABLE, decide, findings, settings
from support.practice import write_practice
from support.skills import (
    HOLDOUT,
    LOCK,
    PATH,
    PIN,
    SKILL,
    add_skill,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    jsonl,
    once,
    skill_text,
    wait_until,
)

pytestmark = pytest.mark.slow

STAGED = "git diff --cached --name-only --diff-filter=d"
# Formatters, of the three kinds: one stages its edits, one fails for them, and one does neither.
TIDY = f"for f in $({STAGED}); do if grep -q ugly $f; then sed -i s/ugly/neat/ $f; %s; fi; done"
FORMATTERS = [TIDY % "git add $f", TIDY % "failed=1" + "; exit ${failed-0}", TIDY % ":"]
SCANNER = f"! grep -H forbidden $({STAGED}) /dev/null"
# Notes the tree that it is shown, if the work tree agrees with it.
WITNESS = """
for f in $(git diff --cached --name-only --diff-filter=D); do test -f $f && exit 1; done
git diff --quiet -- $(git diff --cached --name-only) && git write-tree >>"$HOME/seen" """
CONVENTIONAL = 'head -1 "$1" | grep -q "^chore(.*): [a-z]" || { echo "type is empty"; exit 1; }'

COMMANDS = {
    "release": ["release", "notes", "-m", "Why"],
    "release --all": ["release", "--all", "-m", "Why"],
    "promote": ["promote", "notes"],
    "promote --from": ["promote", "notes", "--from", "../draft"],
    "rollback": ["rollback", "notes", "1.0.0", "--yes"],
    "seal": ["seal", "notes", "--margin", "1", "-m", "Why"],
    "retire": ["retire", "notes", "-m", "Why"],
    "decision": ["decision", "new", "Use files", *settings()],
}


def hook(repo, name, script):
    repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n", 0o755)


def seen():
    file = Path(os.environ["HOME"], "seen")
    return file.read_text().split() if file.exists() else []


def state(repo):
    refs = repo.git("for-each-ref", "refs/heads", "refs/tags", "refs/ork/versions")
    return refs, repo.git("ls-files", "--stage"), repo.files()


def other_work(repo):
    return repo.git("show", ":app.txt"), repo.read("app.txt"), repo.read("loose.txt")


def at_work(repo):
    """Two versions, an edit, a draft, and other work that is staged, unstaged and untracked."""
    repo.write("app.txt", "committed\n")
    add_skill(repo)
    repo.commit()
    repo.ork("seal", "notes")
    repo.write(f"{PATH}/notes/more.md", "More.\n")
    repo.ork("release", "notes", "-m", "More")
    edit(repo, 12)
    repo.write("../draft/SKILL.md", skill_text(11, "1.0.1"))
    repo.write("../draft/new/file.md", "New.\n")
    repo.write("app.txt", "staged\n")
    repo.git("add", "app.txt")
    repo.write("app.txt", "unstaged\n")
    repo.write("loose.txt", "untracked\n")


@pytest.fixture
def busy(prepared):
    return prepared(at_work)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_hooks_see_exactly_the_commit(busy, command):
    hook(busy, "pre-commit", WITNESS)
    hook(busy, "commit-msg", f'{WITNESS}; echo "Signed-off-by: $GIT_AUTHOR_NAME" >>"$1"')
    busy.ork("init")
    before = other_work(busy)
    busy.ork(*COMMANDS[command])
    assert seen()[-2:] == [busy.git("rev-parse", "HEAD^{tree}")] * 2
    assert len(seen()) == (3 if "promote" in command else 2)
    assert busy.git("log", "-1", "--no-notes", "--format=%B").endswith("Signed-off-by: Test")
    assert other_work(busy) == before
    assert busy.git("show", "HEAD:app.txt") == "committed"
    busy.ork("verify")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_refusal_changes_nothing_and_no_verify_skips_the_hooks(busy, command):
    before, head = state(busy), busy.head()
    for name in ("commit-msg", "pre-commit"):
        hook(busy, name, f"echo 'Not today, says {name}'; exit 1")
        refusal = busy.ork(*COMMANDS[command], code=2).stderr
        assert f"Not today, says {name}" in refusal
        assert "--no-verify" in refusal
        assert state(busy) == before
    busy.ork(*COMMANDS[command], "--no-verify")
    assert busy.git("rev-parse", "HEAD^") == head


@pytest.mark.parametrize("command", ["promote", "promote --from", "release"])
def test_a_scanner_refuses_before_any_call_record_or_version(busy, command):
    hook(busy, "pre-commit", SCANNER)
    busy.write("../draft/key.txt" if "--from" in command else f"{PATH}/key.txt", "forbidden")

    def commits_and_tags():
        objects = busy.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
        return [line for line in objects if line.split()[1] in ("commit", "tag")]

    before = commits_and_tags()
    assert "key.txt:forbidden" in busy.ork(*COMMANDS[command], code=2).stderr
    assert (calls_made(), commits_and_tags()) == (0, before)


@pytest.mark.parametrize("formatter", FORMATTERS)
@pytest.mark.parametrize("source", [[], ["--from", "../draft"]])
def test_a_formatters_result_is_what_is_graded(sealed, monkeypatch, formatter, source):
    hook(sealed, "pre-commit", formatter)
    before_each_run(monkeypatch, 'cat "$ORK_SKILL_DIR/SKILL.md" >>"$HOME/seen"')
    sealed.write("../draft/SKILL.md" if source else SKILL, skill_text(12, "1.0.0", "ugly\n"))
    assert "That is what is graded" in sealed.ork("promote", "notes", *source).stderr
    assert ("neat" in seen(), "ugly" in seen()) == (True, False)
    assert (sealed.read(SKILL), sealed.status()) == (skill_text(12, "1.1.0", "neat\n"), [])
    sealed.ork("verify")


@pytest.mark.parametrize("formatter", FORMATTERS)
def test_a_formatters_result_is_what_is_released_sealed_and_decided(sealed, formatter):
    hook(sealed, "pre-commit", formatter)
    edit(sealed, 3, remark="ugly\n")
    sealed.ork("release", "notes", "-m", "Why")
    assert sealed.git("show", f"skill/notes/v1.0.1:{SKILL}").endswith("neat")
    edit(sealed, 4, remark="ugly\n")
    sealed.ork("release", "--all", "-m", "Why")
    sealed.write(HOLDOUT, jsonl([*fact_cases(), {"id": "x", "prompt": "ugly", "must": ["x"]}]))
    sealed.ork("seal", "notes", "-m", "Why")
    decide(sealed, "Use files", WHY="ugly", DECISION="ugly")
    assert sealed.status() == []
    sealed.git("grep", "ugly", "HEAD", code=1)
    sealed.ork("verify")


def test_a_pin_and_a_lock_may_be_laid_out_anew(bare):
    tool = f"{sys.executable} -S -m json.tool --indent 7"
    hook(bare, "pre-commit", f"for f in $({STAGED} '*.json'); do {tool} $f .t; mv .t $f; done")
    bare.write(HOLDOUT, jsonl(fact_cases()))
    bare.ork("seal", "notes")
    for path in (PIN, LOCK):
        assert bare.read(path) == json.dumps(json.loads(bare.read(path)), indent=7) + "\n"
    assert bare.status() == []
    bare.ork("verify")


def test_a_hook_may_not_rewrite_a_rollback_or_a_settled_decision(sealed):
    edit(sealed, 3, remark="ugly\n")
    sealed.ork("release", "notes", "-m", "Why")
    edit(sealed, 4)
    sealed.ork("release", "notes", "-m", "Why")
    decide(sealed, "Use files", WHY="ugly")
    hook(sealed, "pre-commit", FORMATTERS[0])
    before = state(sealed)
    rollback = ["rollback", "notes", "1.0.1", "--yes"]
    for command in (rollback, ["decision", "supersede", "1", "Use SQL", *settings()]):
        assert "must stay as it is" in sealed.ork(*command, code=2).stderr
        assert state(sealed) == before


@pytest.mark.parametrize("options", [[], ["--no-verify"]])
def test_a_refused_win_is_recorded_and_replayed_with_no_calls(sealed, options):
    hook(sealed, "pre-commit", FORMATTERS[0])
    hook(sealed, "commit-msg", CONVENTIONAL)
    edit(sealed, 12, remark="ugly\n")
    refused = sealed.ork("promote", "notes", "--json", code=2, cwd="skills")
    verdict, calls = json.loads(refused.stdout), calls_made()
    assert (verdict["decision"], verdict["version"]) == ("promoted", None)
    assert (sealed.json("log")[0]["id"], len(sealed.tags())) == (verdict["id"], 1)
    sealed.run("sh", "-c", refused.stderr.split("`")[-2], cwd="skills")
    sealed.ork("promote", "notes", *options)
    assert calls_made() == calls
    assert sealed.git("log", "-1", "--format=%s").startswith("chore(notes): promoted v1.1.0, ")
    sealed.ork("verify")


def test_an_edit_saved_while_the_hook_runs_can_be_got_back(sealed):
    hook(sealed, "pre-commit", f"if {STAGED} | grep -q champion; then echo mine >>{SKILL}; fi")
    edit(sealed, 12)
    refusal = sealed.ork("promote", "notes", code=2).stderr
    sealed.run("sh", "-c", refusal.split("`")[-2])
    assert "mine" in sealed.read(SKILL)


def test_edits_made_during_the_bake_off_are_not_shown_or_lost(sealed, monkeypatch):
    hook(sealed, "pre-commit", SCANNER)
    before_each_run(monkeypatch, once(f"echo forbidden >>{sealed.root / SKILL}"))
    edit(sealed, 12)
    sealed.ork("promote", "notes")
    assert sealed.read(SKILL) == skill_text(12, "1.0.0", "forbidden\n")


def test_what_makes_no_commit_runs_no_hook(sealed):
    for name in ("pre-commit", "commit-msg"):
        hook(sealed, name, WITNESS)
    write_practice(sealed, fact_cases(2))
    edit(sealed, 12)
    sealed.ork("compare", "notes")
    sealed.ork("promote", "notes", "--dry-run")
    sealed.ork("promote", "notes", "--no-commit")
    decide(sealed, "Use files", "--no-commit")
    assert seen() == []


def test_what_a_hook_stages_besides_stays_out(busy):
    hook(busy, "pre-commit", "git add --all")
    before = other_work(busy)
    assert "staged app.txt, loose.txt" in busy.ork(*COMMANDS["release"]).stderr
    assert busy.git("diff", "--name-only", "HEAD^", "HEAD").split() == [SKILL, PIN]
    assert other_work(busy) == before


def test_a_file_that_a_hook_unstages_is_not_deleted(sealed):
    hook(sealed, "pre-commit", f"git reset -q -- {PATH}/new.md")
    sealed.write(f"{PATH}/new.md", "New.\n")
    assert "out of the commit" in sealed.ork(*COMMANDS["release"], code=2).stderr
    assert sealed.read(f"{PATH}/new.md") == "New.\n"


def test_a_hook_that_runs_gitork_does_not_wait_for_ever(sealed):
    sealed.git("config", "core.hooksPath", "team hooks")
    script = "#!/bin/sh\ngit ork verify && ! git ork retire notes -m Why\n"
    sealed.write("team hooks/pre-commit", script, 0o755)
    edit(sealed, 3)
    assert "while gitork commits" in sealed.ork(*COMMANDS["release"], cwd="skills").stderr


def test_files_and_folders_can_swap_places_for_a_hook(bare):
    bare.write(f"{PATH}/a", "file")
    bare.write(f"{PATH}/b/c", "in a folder", 0o755)
    (bare.root / PATH / "link").symlink_to("a")
    bare.ork(*COMMANDS["release"])
    old = bare.files()
    bare.git("rm", "-r", f"{PATH}/a", f"{PATH}/b", f"{PATH}/link")
    bare.write(f"{PATH}/a/c", "in a folder")
    bare.write(f"{PATH}/b", "file")
    bare.ork(*COMMANDS["release"])
    before = state(bare)
    hook(bare, "pre-commit", f"{WITNESS}; exit 1")
    bare.ork(*COMMANDS["rollback"], code=2)
    assert (state(bare), len(seen())) == (before, 1)
    hook(bare, "pre-commit", WITNESS)
    bare.ork(*COMMANDS["rollback"])
    assert bare.files() == old


def stopped_in_the_hook(repo, number):
    hook(repo, "pre-commit", 'touch "$HOME/started"; exec sleep 60')
    process = repo.start(*COMMANDS["promote --from"], start_new_session=True)
    wait_until(Path(os.environ["HOME"], "started").exists)
    os.killpg(process.pid, number)
    process.communicate()
    (repo.root / ".git/hooks/pre-commit").unlink()


def test_an_interrupt_gives_the_work_tree_back(busy):
    before = state(busy)
    stopped_in_the_hook(busy, signal.SIGINT)
    assert state(busy) == before


def test_after_a_kill_the_next_command_gives_the_work_tree_back(busy):
    before = state(busy)
    stopped_in_the_hook(busy, signal.SIGKILL)
    assert "interrupted" in busy.ork("verify", "--staged", code=1).stderr
    busy.ork("list")
    assert state(busy) == before


def test_an_edit_made_after_a_kill_stays_and_the_earlier_file_is_kept(busy):
    earlier = busy.read(SKILL)
    stopped_in_the_hook(busy, signal.SIGKILL)
    busy.write(SKILL, "later")
    kept = busy.ork("list").stderr.split()[-1]
    assert (busy.read(SKILL), busy.read(kept)) == ("later", earlier)


@pytest.mark.parametrize("command", ["promote --from", "release", "decision"])
def test_the_pre_commit_framework_stashes_formats_and_restores(busy, command):
    hooks = [
        {"id": "tidy", "entry": "sed -i s/ugly/neat/"},
        {"id": "only-ours", "entry": "grep -q committed app.txt", "pass_filenames": False},
        {"id": "ork-verify", "entry": "false"},  # stands for a copy that knows no better
        {"id": "message", "entry": "sed -i '$a Checked: yes'", "stages": ["commit-msg"]},
    ]
    local = [{"name": each["id"], "language": "system", **each} for each in hooks]
    config = {"default_stages": ["pre-commit"], "repos": [{"repo": "local", "hooks": local}]}
    busy.write(".pre-commit-config.yaml", json.dumps(config))
    busy.git("add", ".pre-commit-config.yaml")
    busy.git("commit", "-m", "Hooks", ".pre-commit-config.yaml")
    busy.run("pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg")
    busy.write("../draft/SKILL.md", skill_text(11, "1.0.1", "ugly\n"))
    edit(busy, 12, remark="ugly\n")
    before = other_work(busy)
    busy.ork(*COMMANDS[command], *(["--set=CONTEXT=ugly"] if command == "decision" else []))
    shown = busy.git("show", "--no-notes")
    assert ("+neat" in shown, "+ugly" in shown, "Checked: yes" in shown) == (True, False, True)
    assert other_work(busy) == before
    busy.ork("verify")


def test_a_subject_form_keeps_every_line_within_commitlints_limit(sealed):
    sealed.git("config", "-f", ".orkconfig", "ork.commitSubject", "chore({scope}): {summary}")
    hook(sealed, "commit-msg", CONVENTIONAL)
    head = sealed.head()
    edit(sealed, 3)
    sealed.ork("release", "notes", "-m", "長い理由。" * 40)
    title = "Keep {scope} " + "very " * 30 + "long."
    decide(sealed, title)
    lines = sealed.git("log", "--no-notes", "--format=%B", f"{head}..").splitlines()
    assert max(map(len, lines)) == 100
    assert lines[0].startswith("chore(decisions): decide DEC-0001: Keep {scope} very")
    assert lines[2].startswith("Decide DEC-0001: ")
    trailer = sealed.git("log", "-1", "--format=%(trailers:key=Ork-Record,valueonly)", "HEAD^")
    assert (trailer, findings(sealed)) == (sealed.json("log")[0]["id"], [])
    assert TABLE in sealed.git("show", "--name-only")


def test_a_mistyped_subject_form_loses_no_verdict(sealed):
    sealed.git("config", "ork.commitSubject", "chore: {sumary}")
    edit(sealed, 12)
    assert "must hold {summary}" in sealed.ork("promote", "notes", code=2).stderr
    assert sealed.json("log")[0]["decision"] == "promoted"


def test_evolve_and_a_baseline_pass_the_hooks_too(agent, repo):
    agent.uses(5, PAGINATED)
    hook(repo, "pre-commit", "exit 1")
    apply = ["evolve", "api", "--apply", "add_pagination", "--drafter", "none"]
    repo.ork(*apply, code=2)
    repo.ork(*apply, "--no-verify")
    repo.write("skills/other/SKILL.md", skill_text(1))
    repo.ork("init", "--baseline", code=2)
    repo.ork("init", "--baseline", "--no-verify")
    assert repo.tags() == ["skill/api/v1.0.0", "skill/api/v1.1.0", "skill/other/v1.0.0"]


def test_the_api_returns_a_refusal_and_prints_nothing(sealed, capfd):
    hook(sealed, "commit-msg", "echo no; exit 1")
    edit(sealed, 12)
    outcome = gitork.promote("notes", repo=sealed.root)
    assert outcome.not_applied == "your commit-msg hook refused the commit"
    assert outcome.refusal.message.endswith(":\nno")
    assert gitork.promote("notes", repo=sealed.root, verify=False).verdict.version == "1.1.0"
    assert capfd.readouterr() == ("", "")
