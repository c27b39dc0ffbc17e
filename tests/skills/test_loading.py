"""An edit after which an agent cannot load the skill makes no version."""

import json

import pytest

from gitork.errors import FileError
from gitork.repo.git import Repo
from gitork.skills.committing import Committing
from gitork.skills.release import release
from support.real_claude import needs_real_claude, real_claude
from support.real_codex import needs_real_codex, real_codex
from support.skills import CASES, SKILL, add_skill, calls_made, skill_text


def skill(frontmatter):
    return f"---\n{frontmatter}\n---\nThe body.\n"


GOOD = "description: WHEN"
LOADED = [
    skill(f"{GOOD} asked: a: b [oops"),
    skill(f"{GOOD} asked: a").replace("\n", "\r\n"),
    skill(f"{GOOD}\nargument-hint: [a] [b]"),
    skill(f"{GOOD}\nlicense: a\nlicense: b"),
    skill(f"{GOOD}\nmetadata:"),
    skill(f"{GOOD} {'long ' * 300}"),
    skill("description: `code` WHEN"),
    skill("description: [beta] WHEN"),
    skill("description: >\n  WHEN: a\n  b"),
]
# The text, the line and the cause to name, and the agents that lose the skill.
BOTH, CLAUDE, CODEX = ("Claude Code", "Codex"), ("Claude Code",), ("Codex",)
LOST = [
    ("The body.\n", 1, "does not start with frontmatter", BOTH),
    ("\n" + skill(GOOD), 1, "does not start with frontmatter", BOTH),
    (f"---\n{GOOD}\nThe body.\n", 1, "no closing ---", BOTH),
    (skill("license: a"), 1, "has no description", BOTH),
    (skill("license: a\ndescription:"), 3, "description is empty", BOTH),
    (skill("description: [WHEN]"), 2, "description is not text", BOTH),
    (skill('description: "WHEN\nlicense: a'), 2, "not YAML", BOTH),
    (skill("license: a\ndescription: 'WHEN it's due'"), 3, "not YAML", BOTH),
    (skill(f"{GOOD}\n  asked: a"), 3, "not YAML", BOTH),
    (skill(f"{GOOD} asked: a\nstray words\nlicense: a"), 3, "not YAML", BOTH),
    (skill(f"{GOOD}\nmetadata:\n  note: a: b"), 4, "not YAML", CLAUDE),
    ("\ufeff" + skill(GOOD), 1, "byte order mark", CODEX),
    (skill(GOOD) + "caf\udce9", 5, "not UTF-8", CODEX),
    (skill(f"{GOOD} \x1b"), 2, "control character", CODEX),
    (skill(f"{GOOD}\nmetadata:\n\ta: b"), 4, "not YAML", CODEX),
    (skill(f"{GOOD}\n{GOOD}"), 3, "description is given twice", CODEX),
    (skill(f"{GOOD}\nname: {'n' * 65}"), 3, "longer than 64", CODEX),
    (skill(f"{GOOD}\nmetadata: words"), 3, "not a mapping", CODEX),
]


def write(repo, path, text):
    repo.write(path, text.encode("utf-8", "surrogateescape"))


def released(repo, text, path=SKILL):
    write(repo, path, text)
    name = path.removesuffix("/SKILL.md")
    return release(Repo(repo.root), str(repo.root / name), "Why", "patch", Committing())


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (skill(GOOD).encode("utf-16"), "1: this is not UTF-8 text, so Claude Code cannot tell"),
        (f"\n{skill(GOOD)}".encode(), "1: the file does not start with frontmatter, so Claude"),
        (
            skill(f"{GOOD}\nversion: 2.1.0\nargument-hint: [a] [b]").encode(),
            "4: the frontmatter is not YAML (expected <block end>, but found '['), so gitork",
        ),
    ],
    ids=["UTF-16", "blank line", "sloppy"],
)
def test_a_first_seal_says_when_the_frontmatter_went_unread(repo, data, warning):
    add_skill(repo)
    repo.write(SKILL, data)
    repo.commit()
    (said,) = repo.ork("seal", "notes").stderr.splitlines()
    assert said.startswith(f"warning: {SKILL}:{warning}")


def test_sealing_is_silent_on_what_agents_load(repo):
    for n, text in enumerate([*LOADED, "\ufeff" + skill(f"{GOOD} asked: a\nversion: 2.1.0")]):
        add_skill(repo, f"skills/s{n}")
        write(repo, f"skills/s{n}/SKILL.md", text)
    repo.commit()
    assert repo.ork("seal", "--all").stderr == ""


@pytest.mark.parametrize("text", LOADED, ids=range(len(LOADED)))
def test_sloppy_yaml_that_agents_load_is_released(sealed, text):
    assert released(sealed, text).commit


@pytest.mark.parametrize(("text", "line", "cause", "agents"), LOST)
def test_a_release_names_the_line_and_the_cause(sealed, text, line, cause, agents):
    with pytest.raises(FileError, match=f"^{SKILL}:{line}: .*{cause}.*, so {agents[0]} would"):
        released(sealed, text)
    assert sealed.tags() == ["skill/notes/v1.0.0"]


def test_promote_refuses_before_any_call(sealed):
    sealed.write(SKILL, text := skill_text(CASES).replace("---\nfact", "fact"))
    assert f"{SKILL}:1: the frontmatter has no" in sealed.ork("promote", "notes", code=2).stderr
    assert (calls_made(), len(sealed.json("log")), sealed.read(SKILL)) == (0, 1, text)


@pytest.mark.slow
def test_no_other_command_makes_it_a_version(sealed):
    sealed.ork("retire", "notes", "-m", "Why")
    sealed.write(SKILL, "The body.\n")
    sealed.write("skills/other/SKILL.md", skill(GOOD))
    broken = sealed.commit()
    assert "no longer load" in sealed.ork("seal", "notes", "-m", "Why", code=2).stderr
    assert "no longer load" in sealed.ork("rollback", "notes", broken, "-y", code=2).stderr
    assert "no longer load" in sealed.ork("release", "--all", "-m", "Why", code=1).stdout
    assert sealed.tags() == ["skill/notes/v1.0.0", "skill/other/v1.0.0"]


def test_a_flaw_that_the_version_in_effect_has_locks_nothing(repo):
    repo.commit()
    assert released(repo, "\ufeff" + skill(GOOD)).commit
    assert released(repo, "\ufeff" + skill(f"{GOOD} asked")).commit
    with pytest.raises(FileError, match="so Claude Code would"):
        released(repo, "\ufeffThe body.\n")


def test_a_subagent_needs_its_name_and_a_command_needs_nothing(repo):
    repo.commit()
    agent, command = ".claude/agents/helper.md", ".claude/commands/deploy.md"
    for path in (agent, command):
        released(repo, skill(f"name: helper\n{GOOD}"), path)
    assert released(repo, "The body.\n", command).commit
    with pytest.raises(FileError, match=f"^{agent}:1: .*no name.*this subagent"):
        released(repo, skill(GOOD), agent)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "real", "folder", "command"),
    [
        pytest.param("Claude Code", real_claude, ".claude", "claude -p", marks=needs_real_claude),
        pytest.param("Codex", real_codex, ".agents", "codex exec", marks=needs_real_codex),
    ],
)
def test_the_real_agent_loads_and_loses_the_same(repo, monkeypatch, agent, real, folder, command):
    monkeypatch.setenv("SLASH_COMMAND_TOOL_CHAR_BUDGET", "100000")
    loads = dict.fromkeys(LOADED, True) | {text: agent not in lost for text, _, _, lost in LOST}
    for n, text in enumerate(loads):
        write(repo, f"{folder}/skills/s{n}/SKILL.md", text.replace("WHEN", f"when-{n}-"))
    with real(lambda _: "Hello.") as server:
        repo.run(*command.split(), "Hello")
    sent = json.dumps(server.requests[0].body)
    # Claude Code keeps a lost skill's name in its list. Codex may leave descriptions out of its.
    listed = "/s{}/SKILL.md" if agent == "Codex" else "when-{}-"
    assert {text: listed.format(n) in sent for n, text in enumerate(loads)} == loads
