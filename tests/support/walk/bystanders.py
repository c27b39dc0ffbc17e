"""Running a gitork command among the user's files and edits, all of which must survive it."""

import re

from support.forked import KILL_AFTER, KILLED

_STRAYS = (".env", ".DS_Store", "id_rsa")  # nothing ignores these, and they must never be sent
_STAGED = "staged.txt"
_MOST_ACTIONS = 70  # about what a command takes


def run_among_bystanders(member, arguments):
    files = _scatter_files(member)
    if is_staged := member.chance(0.3):
        files[_STAGED] = member.walk.marker()
        member.write(_STAGED, files[_STAGED])
        member.git("add", _STAGED)
    edits = _words_in_skills(member)

    if member.chance(0.15):
        done = _run_until_killed(member, arguments)
    else:
        done = member.do(f"git-ork {arguments}")
    member.walk.counts[f"{arguments.split()[0]} exits {done.returncode}"] += 1

    for path, text in files.items():
        file = member.root / path
        assert file.exists() and file.read_text() == text, f"a user's file was lost: {path}"
        file.unlink()
    if is_staged:
        staged = member.git("diff", "--cached", "--", _STAGED)
        assert f"+{files[_STAGED]}" in staged, "a user's staged file was lost or committed"
        member.git("rm", "--quiet", "--cached", _STAGED)
    for word in edits - _words_in_skills(member):
        assert member.git("log", "--all", "-1", f"-S{word}"), f"a user's edit was lost: {word}"
    return done


def _run_until_killed(member, arguments):
    done = member.do(f"{KILL_AFTER}={member.dice.randrange(_MOST_ACTIONS)} git-ork {arguments}")
    if done.returncode == KILLED:
        assert member.succeeds("git-ork list"), "the command after a kill fails"
    return done


def _scatter_files(member):
    folders = sorted(file.parent.name for file in member.root.glob("skills/*/SKILL.md"))
    paths = ["scratch.txt", *(f"skills/{each}/{member.dice.choice(_STRAYS)}" for each in folders)]
    files = {path: member.walk.marker() for path in paths}
    for path, text in files.items():
        member.write(path, text)
    return files


def _words_in_skills(member):
    files = [*member.root.glob("skills/*/*.md"), *member.root.glob("skills/*/evals/*.jsonl")]
    return {word for file in files for word in re.findall(r"\w+-\d+x", file.read_text())}
