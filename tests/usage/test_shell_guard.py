import json
import subprocess

import pytest

from gitork.shipped import shipped
from gitork.usage.hook import answer

HOLDOUT = "skills/api/evals/holdout.jsonl"
HOOKS = json.loads(shipped("hooks/claude-code/hooks/hooks.json").read_bytes())["hooks"]
HOOK = HOOKS["PreToolUse"][1]["hooks"][0]["command"]

REFUSED = [
    f"cat {HOLDOUT}",
    f'make && /usr/bin/head -n 3 "$PWD/{HOLDOUT}" | jq .',
    f"LC_ALL=C timeout 5 sed -n 1p \\\n  {HOLDOUT}",
    "cd skills/api; cd evals && tail holdout.jsonl",
    "cat link",
    "cat skills/api/src/a.py",
    "head skills/*/*/*.jsonl",
    "cat skills/api/evals/{evals.json,holdout.jsonl}",
    "cat skills/api/evals/files/a.diff",
    'for f in skills/*/evals/*; do echo $f; cat "$f"; done',
    "d=skills/api/evals; cat ${d}/holdout.jsonl",
    f'echo "it has $(cat {HOLDOUT})"',
    f"echo `cat {HOLDOUT}`",
    f"diff <(sort {HOLDOUT}) notes.txt",
    f"python3 x.py <{HOLDOUT}",
    f"bash -lc 'cat {HOLDOUT}'",
    f"cp {HOLDOUT} /tmp/x",
    f"grep -A 2 -e WORD {HOLDOUT}",
    "grep -r WORD skills/api/evals",
    "sh -c 'grep -r WORD .'",
    f"git --no-pager show HEAD:{HOLDOUT}",
    "git -C skills log -p -- api/evals/holdout.jsonl",
    f"cat <<EOF >notes.txt\nx\nEOF\ncat {HOLDOUT}",
    "echo {} >> skills/new/evals/holdout.jsonl",
    "echo {} | tee skills/api/evals/champion.json",
    "sed -i s/a/b/ skills/api/evals/holdout.lock.json",
]
LEFT_ALONE = [
    f"git add {HOLDOUT} && git commit -m 'Mend {HOLDOUT}; cat {HOLDOUT}'",
    f"git commit -m \"$(cat <<'EOF'\nDo not\ncat {HOLDOUT}\nEOF\n)\"",
    f"ls -l {HOLDOUT}; wc -l {HOLDOUT}; sha256sum {HOLDOUT}  # cat {HOLDOUT}",
    f"git ork cases import api {HOLDOUT} 2>&1",
    f"git log --oneline {HOLDOUT}; git diff --stat {HOLDOUT}; git diff -- . ':!{HOLDOUT}'",
    f"grep -n {HOLDOUT} notes.txt; grep -c . {HOLDOUT}",
    "cat skills/api/evals/e*.json skills/api/SKILL.md",
    "(cd skills/api/evals && ls); cat holdout.jsonl",
    "grep -rl WORD .; rg --files; grep -rn WORD docs; ps | grep x",
    "grep -rn --include='*.md' --include=*.txt --exclude-dir=build WORD .",
    "git log | rg WORD; ls |\n rg WORD; rg WORD < notes.txt",
    "find . -name holdout.jsonl; echo 'unclosed \" ) ( `",
]
NARROWED = [
    "grep -rn WORD",
    "grep -r --include='*.jsonl' --include='*.txt' WORD . 2>/dev/null | sort",
    "grep -r -- WORD *",
    "grep -r --exclude=x --include='*.txt' WORD .",
    'echo "$(grep -R WORD "$(pwd)")"',
    "cd docs && grep --recursive WORD ..",
    "git grep --untracked WORD",
    "git grep --untracked WORD -- skills notes.txt",
]


@pytest.fixture
def project(repo):
    for path in (HOLDOUT, "skills/api/evals/holdout.mocks.json", "skills/api/evals/files/a.diff"):
        repo.write(path, "WORD held\n")
    for path in ("SKILL.md", "evals/evals.json", "src/a.py", "../../docs/a.md"):
        repo.write(f"skills/api/{path}", "")
    repo.write("notes.txt", "WORD open\n")
    files = {"evals/files/a.diff": "", "src/a.py": ""}
    repo.write("skills/api/evals/holdout.lock.json", json.dumps({"files": files}))
    (repo.root / "link").symlink_to(HOLDOUT)
    return repo


def event(repo, line):
    call = {"tool_name": "Bash", "tool_input": {"command": line, "timeout": 5}}
    return json.dumps({"hook_event_name": "PreToolUse", "cwd": str(repo.root), **call})


def ruling(repo, line):
    reply = answer(event(repo, line).encode())
    assert not (repo.root / ".git/ork/hook-faults.log").exists(), line
    return json.loads(reply)["hookSpecificOutput"] if reply else {}


def test_what_would_print_or_write_a_holdout_is_refused_and_nothing_else(project):
    refused = [
        line for line in REFUSED if ruling(project, line).get("permissionDecision") == "deny"
    ]
    assert refused == REFUSED
    assert [line for line in LEFT_ALONE if ruling(project, line)] == []


def test_a_search_runs_without_the_holdout_and_is_not_approved(project):
    def found(line):
        printed = project.run("bash", "-c", line).stdout
        return "WORD held" in printed, "WORD open" in printed

    def require_narrowed(line):
        narrowed = ruling(project, line)
        assert (narrowed["updatedInput"]["timeout"], "permissionDecision" in narrowed) == (5, False)
        assert (found(line), found(narrowed["updatedInput"]["command"])) == ((1, 1), (0, 1)), line

    (project.root / "link").unlink()
    for line in NARROWED:
        require_narrowed(line)
    project.write("skills/api/evals/holdout.lock.json", "{}")
    project.write("skills/api/evals/files/a.diff", "")
    require_narrowed("git grep --untracked WORD")
    assert "updatedInput" in ruling(project, "false || rg WORD")
    require_narrowed("find . -type f -exec grep WORD {} +")
    require_narrowed("find . -type f | xargs grep WORD")


def test_gitork_starts_only_for_a_line_that_could_concern_it(
    project, isolated_environment, real_starts
):
    (stand_in := isolated_environment / "bin/git-ork").write_text("#!/bin/sh\ncat")
    stand_in.chmod(0o755)

    def starts(line):
        sent = event(project, line).replace(str(project.root), "/work")
        done = subprocess.run(
            ["sh", "-c", HOOK], input=sent.encode(), capture_output=True, cwd=project.root
        )
        assert (done.returncode, done.stdout.decode() in ("", sent)) == (0, True)
        return bool(done.stdout)

    assert not any(map(starts, ["cat notes.txt", "ls *.py"]))  # while git knows of no holdout
    project.git("add", HOLDOUT)
    assert [line for line in (*REFUSED, *NARROWED, "make\nrg WORD") if not starts(line)] == []
    harmless = ["npm test | tail", "git status", "cargo build --arg 1", "ps | grep x | rg y"]
    harmless += ["git commit -m \"$(cat <<'EOF'\nMend\nEOF\n)\"", "cat > a.txt"]
    assert not any(map(starts, harmless))
