import json
import random
import re
import sys
from datetime import date

import pytest
import yaml

from gitork.errors import FileError
from gitork.protocols.lessons.counting import bump, queue_briefing, similar
from gitork.protocols.lessons.destinations import has_content
from gitork.protocols.lessons.for_skills import lessons_by_skill, record_version
from gitork.protocols.lessons.memory import load, memory_folders, scan
from gitork.repo.git import Repo
from support.skills import win


@pytest.fixture
def learn(memory):
    return lambda repo, *words, **options: repo.ork(
        "learn", *words, "--memory-dir", memory, **options
    )


def test_the_third_time_is_due(repo, learn, remember):
    path = remember("totals", count=2, status="ACTIVE")
    before = path.read_text()
    assert "count 2 -> 3, status ACTIVE -> PROMOTE" in learn(repo, "bump", "totals", "--dry").stdout
    assert path.read_text() == before
    learn(repo, "bump", path)
    assert path.read_text() == before.replace("count: 2", "count: 3").replace("ACTIVE", "PROMOTE")


def test_a_missing_count_is_one_and_critical_is_due_at_once(remember):
    assert (bump(remember("a")).after.count, load(remember("a")).status) == (2, "ACTIVE")
    after = bump(remember("b"), critical=True).after
    assert (after.count, after.status, after.critical) == (2, "PROMOTE", True)
    assert bump(remember("c", critical="true")).after.status == "PROMOTE"
    for status in ("PROMOTED", "ARCHIVED"):
        assert bump(remember("d", count=5, status=status), critical=True).after.status == status


def test_the_queue_and_its_equation(repo, learn, remember, memory):
    remember("thrice", count=3)
    remember("backup", critical="true")
    remember("twice", count=2)
    remember("done", count=9, status="PROMOTED", critical="true")
    remember("retired", count=9, status="ARCHIVED")
    remember("about-me", type="user", count=9)
    (memory / "flat.md").write_text(
        "\ufeff---\ndescription: Use when: asked\ntype: feedback\ncount: 4\n---\n"
    )
    (memory / "note.md").write_text("No frontmatter.\n")
    (memory / "MEMORY.md").write_text("- index\n")
    (memory / "yaml.md").write_text("---\nname: [open\ntype: feedback\n---\n")
    (memory / "fence.md").write_text("---\ntype: feedback\n")
    remember("words", count="three")
    done = learn(repo, "queue", "--out", "queue.md")
    assert re.findall(r"Systematize: (\S+)", done.stdout) == ["backup", "flat", "thrice"]
    assert done.stdout.endswith("scanned 11 = eligible 6 + out of scope 2 + unparsable 3\n")
    assert re.findall(r"(\w+\.md:\d)", done.stderr) == ["fence.md:1", "words.md:6", "yaml.md:2"]
    assert repo.read("queue.md").split() == done.stdout.split()
    japanese = learn(repo, "queue", "--lang", "ja").stdout
    assert "仕組み化: backup" in japanese and japanese.endswith(
        "走査 11 = 対象 6 + 対象外 2 + 解析不能 3\n"
    )
    assert json.loads(learn(repo, "list", "--json").stdout)["unparsable"] == 3
    assert "is a memory file" in learn(repo, "queue", "--out", memory / "twice.md", code=2).stderr
    assert queue_briefing(memory).count("Systematize") == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"---\ntype: user\n---\n", "type feedback"),
        (b"---\ntype: feedback\ncount: 1\ncount: 2\n---\n", "given twice"),
        (b"---\nn: &n 1\ntype: feedback\ncount: *n\n---\n", "cannot be edited safely"),
        (b"---\ntype: feedback\nstatus: DONE\n---\n", "not one of"),
        (b"\n---\ntype: feedback\n---\n", "first line"),
        ("---\ntype: feedback\n---\n日本語".encode("shift_jis"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_bumped_is_left_alone(memory, text, message):
    (path := memory / "a.md").write_bytes(text)
    with pytest.raises(FileError, match=message):
        bump(path)
    assert path.read_bytes() == text


def random_memory(rng):
    """A file with slots for its three values, and the values that it has."""
    values = {
        "count": rng.choice([1, 2, 9]),
        "status": rng.choice(["ACTIVE", "PROMOTE", "ARCHIVED"]),
        "critical": "false",
    }
    values = {key: value for key, value in values.items() if rng.random() < 0.6}
    entries = [
        f"{key}:{rng.choice([' ', '  '])}{q}<{key}>{q}"
        for key in values
        for q in [rng.choice(["", "", '"', "'"])]
    ]
    entries += [
        "type: feedback",
        *rng.sample(["promoted_to: ", "tags: [count, 2]", "note: 'count: 2 😀'"], rng.randrange(3)),
    ]
    rng.shuffle(entries)
    comment = lambda: rng.choice(["", "", " ", "  # count: 2 回目"])  # noqa: E731
    layout, indent = rng.choice(["nested", "flat", "flow", "long flow"]), rng.choice(["  ", "    "])
    if "flow" in layout:
        gap = f"\n{indent}" if layout == "long flow" else " "
        blocks = [
            f"metadata: {{{gap}{f',{gap}'.join(entries)}{rng.choice(['', ','])}{gap}}}{comment()}"
        ]
    elif layout == "flat":
        blocks = [entry + comment() for entry in entries]
    else:
        blocks = ["\n".join([f"metadata:{comment()}", *(indent + e + comment() for e in entries)])]
    blocks += rng.sample(
        [
            "name: 合計を確かめる 😀",
            "description: >\n  count: 5\n\n  more",
            "# status: ACTIVE",
            "",
            "content: x",
        ],
        3,
    )
    rng.shuffle(blocks)
    body = rng.choice(["", "\n", "\n\ncount: 2\n---\nstatus: ACTIVE  \n", "\n本文"])
    text = rng.choice(["", "\ufeff"]) + "---\n" + "\n".join(blocks) + "\n---" + body
    return text.replace("\n", rng.choice(["\n", "\r\n"])), values


@pytest.mark.slow
def test_bump_changes_nothing_but_its_own_values(memory):
    def written(text, values):
        return re.sub(r"<(\w+)>", lambda slot: str(values[slot[1]]), text)

    rng, path = random.Random(5), memory / "a.md"
    for _ in range(200):
        (text, old), critical = random_memory(rng), rng.random() < 0.3
        new = old | {"count": old.get("count", 1) + 1} | ({"critical": "true"} if critical else {})
        if old.get("status", "ACTIVE") == "ACTIVE" and (critical or new["count"] >= 3):
            new["status"] = "PROMOTE"
        path.write_bytes(written(text, old).encode())
        bump(path, critical=critical)
        after = rest = path.read_bytes().decode()
        ending = "\r\n" if "\r" in text else "\n"
        for key in new.keys() - old.keys():
            entry = f"{key}: {new[key]}"
            rest, added = re.subn(rf", {entry}|(?<=\n) *{entry}{ending}", "", rest, count=1)
            assert added, after
        assert rest == written(text, new)
        parsed = yaml.safe_load(after.lstrip("\ufeff").split("---")[1])
        stored = parsed.get("metadata", parsed)
        assert {k: str(stored[k]).lower() for k in new} == {
            k: str(v).lower() for k, v in new.items()
        }


@pytest.mark.slow
def test_parallel_bumps_all_count_and_keep_mode_and_link(repo, remember, memory, tmp_path):
    real = remember("a", folder=tmp_path / "elsewhere")
    real.chmod(0o600)
    (memory / "a.md").symlink_to(real)
    running = [repo.start_forked("learn", "bump", path) for path in [real, memory / "a.md"] * 6]
    assert [each.communicate()[1] for each in running] == [""] * 12
    assert (load(real).count, real.stat().st_mode & 0o777) == (13, 0o600)
    assert (memory / "a.md").is_symlink() and list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("forgot to reconcile the total of a batch", "totals"),
        ("deleted files without backing up", "backup"),
        ("メールの宛先を間違えて送信した", "mail"),
        ("ﾃﾞﾌﾟﾛｲ前のテスト", "deploy"),
        ("宛先", "mail"),
        ("prefer tabs in makefiles", None),
        ("会議は午前中にする", None),
    ],
)
def test_similar_finds_the_lesson_to_bump(remember, memory, text, wanted):
    remember("totals", "Reconcile totals in batch jobs")
    remember("backup", "Back up before deleting a file")
    remember("mail", "メールを送信する前に宛先を確認する")
    remember("deploy", "本番へデプロイする前にテストを通す")
    assert [lesson.name for lesson, _ in similar(scan(memory), text)][:1] == (
        [wanted] if wanted else []
    )


def test_the_default_folder_is_claude_codes_for_the_main_work_tree(
    repo, isolated_environment, tmp_path
):
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(repo.root))
    assert (
        memory_folders(Repo(tmp_path / "linked"))[0]
        == isolated_environment / f".claude/projects/{slug}/memory"
    )
    assert "no memory folder" in repo.ork("learn", "queue").stderr
    repo.write(".claude/settings.json", '{"autoMemoryDirectory": "/tracked"}')
    assert "tracked" not in memory_folders(Repo(repo.root))[0].parts
    repo.write(".claude/settings.local.json", '{"autoMemoryDirectory": "~/notes"}')
    assert memory_folders(Repo(repo.root))[0] == isolated_environment / "notes"


def test_memory_that_is_kept_in_the_repository_is_read_beside_claudes(repo, remember, memory):
    claudes = memory_folders(Repo(repo.root))[0]
    remember("copied", count=3, folder=claudes)
    remember("copied", folder=repo.root / ".claude/memory")
    kept = remember("kept", count=2, folder=repo.root / ".claude/memory")
    remember("named", count=3, folder=repo.root / "notes/agent")
    repo.write(".claude/settings.json", '{"autoMemoryDirectory": "notes/agent"}')
    repo.write("src/memory/README.md", "# An allocator\n")
    remember("outside", count=3)
    (repo.root / "memory").symlink_to(memory)
    repo.ork("learn", "bump", "kept", cwd="src")
    assert load(kept).count == 3
    queue = repo.json("learn", "queue")
    assert ([each["name"] for each in queue["lessons"]], queue["scanned"]) == (
        ["copied", "named", "kept"],
        3,
    )
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repo.root)})
    assert "Systematize: kept" in repo.run("git", "ork", "hook", input=event).stdout


def test_an_agents_start_reads_no_yaml_until_a_memory_changes(repo, remember):
    def hook(name):
        event = json.dumps({"hook_event_name": name, "cwd": str(repo.root)})
        done = repo.run(sys.executable, "-X", "importtime", "-m", "gitork", "hook", input=event)
        return done.stdout, "yaml" in done.stderr

    folder = memory_folders(Repo(repo.root))[0]
    path = remember("totals", count=3, folder=folder)
    told, parsed = hook("SessionStart")
    assert "Systematize: totals (count 3" in told and parsed
    assert hook("SessionStart") == (told, False)
    bump(path)
    hook("SessionEnd")
    assert hook("SessionStart") == (told.replace("count 3", "count 4"), False)
    repo.git("config", "ork.lang", "ja")
    assert "Systematize" not in hook("SessionStart")[0]
    remember("other", folder=folder)
    path.unlink()
    assert hook("SessionStart")[0] == ""


def test_the_briefing_loads_nothing_too_slow_for_a_hook(repo):
    code = "import sys, gitork.protocols.lessons.counting; print(*sys.modules)"
    assert not {"pydantic", "pygit2", "rich"} & set(
        repo.run(sys.executable, "-c", code).stdout.split()
    )


def test_promotion_walks_every_stage_and_a_recurrence_needs_a_stronger_place(repo, learn, remember):
    path = remember("totals", count=3, status="PROMOTE", promoted_to="")
    before = path.read_text()
    learn(repo, "promote", "totals", "--to", "CLAUDE.md", "--yes", code=2)
    assert path.read_text() == before
    assert "--done IMPLEMENT" in learn(repo, "promote", "totals", "--to", "CLAUDE.md").stdout
    assert "does not exist" in learn(repo, "promote", "totals", "--yes", code=2).stderr
    repo.write("CLAUDE.md", "Reconcile totals.\n")
    assert (
        "next stage is IMPLEMENT"
        in learn(repo, "promote", "totals", "--done", "ACTIVATE", code=2).stderr
    )
    learn(repo, "promote", "totals", "--done", "implement", "--done", "TEST", "--done", "REVIEW")
    assert (load(path).status, load(path).promoted_to) == ("PROMOTE", "")
    assert "next ACTIVATE" in learn(repo, "queue").stdout
    learn(repo, "promote", "totals", "--done", "ACTIVATE")
    lesson = load(path)
    assert (lesson.status, lesson.promoted_to, lesson.promoted_at) == (
        "PROMOTED",
        "CLAUDE.md",
        str(date.today()),
    )
    assert "stronger" not in learn(repo, "list").stdout
    learn(repo, "bump", "totals")
    assert "needs a stronger destination: procedure, skill, hook" in learn(repo, "list").stdout
    assert "totals (count 4, recurred" in learn(repo, "queue").stdout
    assert "no stronger" in learn(repo, "promote", "totals", "--to", "AGENTS.md", code=2).stderr
    repo.write("tests/test_totals.py", "#!/usr/bin/env python\n\n")
    for empty in ("tests/test_totals.py", "tests"):
        refused = learn(repo, "promote", "totals", "--to", empty, "--yes", code=2)
        assert f"{empty} is empty" in refused.stderr
    repo.write("src/totals.py", "reconcile()\n")
    for folder in (".", "..", "src"):
        refused = learn(repo, "promote", "totals", "--to", folder, "--kind=script", code=2)
        assert "is a folder" in refused.stderr
    repo.write("tests/test_totals.py", "assert reconciled()\n")
    learn(repo, "promote", "totals", "--to", "test_totals.py", "--yes", cwd="tests")
    lesson = load(path)
    assert (lesson.promoted_to, lesson.promoted_kind, lesson.recurrences) == (
        "tests/test_totals.py",
        "hook",
        0,
    )
    assert "totals" not in learn(repo, "queue").stdout


@pytest.mark.slow
def test_a_lesson_for_a_sealed_skill_passes_test_only_by_a_win(sealed, learn, remember, memory):
    path, other = remember("totals", count=3), remember("other", count=3)
    assert "git ork evolve notes" in learn(sealed, "promote", "totals", "--to", "notes").stdout
    assert "winning its bake-off" in learn(sealed, "promote", "totals", "--yes", code=2).stderr
    assert (
        "winning"
        in learn(sealed, "promote", "other", "--to", "skill/notes/v1.0.0", "--yes", code=2).stderr
    )
    assert [each.name for each in lessons_by_skill(Repo(sealed.root), memory)["notes"]] == [
        "totals"
    ]
    win(sealed)
    assert record_version(path, "skill/notes/v1.1.0", won=True).status == "PROMOTED"
    learn(sealed, "promote", "other", "--to", "skill/notes/v1.1.0", "--yes")
    assert load(path).promoted_to == load(other).promoted_to == "skill/notes/v1.1.0"
    assert lessons_by_skill(Repo(sealed.root), memory) == {}


def test_a_file_name_in_two_folders_hides_no_lesson(memory, remember):
    other = memory.with_name("other")
    for folder in (memory, other):
        remember("copied", folder=folder)
    remember("one").rename(memory / "feedback.md")
    second = remember("two", folder=other).rename(other / "feedback.md")
    found = scan(memory, other)
    names = {lesson.name: found.name_of(lesson.path) for lesson in found.lessons}
    assert names == {"copied": "copied.md", "one": "feedback.md", "two": str(second)}
    assert found.scanned == 3


def test_a_todo_is_no_mechanism(tmp_path):
    script = tmp_path / "check.sh"
    script.write_text("#!/bin/sh\n# TODO: check the totals\n")
    assert not has_content(script)
    script.write_text("# TODO: faster\n./totals\n")
    assert has_content(script)
