import json
import os
import pty
import subprocess
import sys
import threading

import pytest

from gitork.evolution.drafting import with_instruction
from gitork.evolution.suggestions import Suggestion
from support.agent import OUTPUT, PAGINATED, SKILL, Agent
from support.english import english_in
from support.servers import OpenAIServer

FILE = "skills/api/SKILL.md"
CANARY = "the heron counts seventeen copper lanterns beside the frozen mill before every dawn"
RUNNER = "command:cat $ORK_SKILL_DIR/SKILL.md"
TWO_CORRECTIONS = "log.info('listing')\n" + PAGINATED


def seal(repo, wanted="Paginate"):
    cases = [
        {"id": n, "prompt": f"{n}: {CANARY}", "checks": [{"type": "contains", "value": wanted}]}
        for n in range(8)
    ]
    repo.write("skills/api/evals/holdout.jsonl", "".join(f"{json.dumps(c)}\n" for c in cases))
    repo.ork("seal", "api")
    repo.git("config", "ork.runner", RUNNER)


def edits(old, new):
    return json.dumps({"edits": [{"old": old, "new": new}]})


@pytest.fixture
def model(monkeypatch):
    with OpenAIServer(lambda _: edits("the endpoint.", "the endpoint. Paginate it.")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        yield server


def test_nothing_is_applied_or_sent_without_being_asked_for(agent, repo, model):
    agent.uses(5, PAGINATED)
    head = repo.head()
    listing = repo.ork("evolve", "api", "--yes", "--drafter", "openai:m").stdout
    assert "+- Paginate whatever" in listing
    assert "is sent this and nothing else" in listing
    assert (repo.head(), repo.read(FILE), repo.tags(), model.requests) == (head, SKILL, [], [])


def test_a_draft_keeps_to_the_budget_and_the_timeout(agent, repo, model):
    agent.uses(5, PAGINATED)
    draft = ("evolve", "api", "--draft", "add_pagination", "--drafter", "openai:m")
    assert "budget of 0 calls" in repo.ork(*draft, "--max-calls", 0, code=2).stderr
    repo.git("config", "ork.m.price", "1000/1000")
    assert "budget of $0.01" in repo.ork(*draft, "--max-cost", 0.01, code=2).stderr
    assert model.requests == []
    over = threading.Event()
    model.script = lambda _: str(over.wait(60))
    late = repo.ork(*draft, "--timeout", 0.3, "--max-calls", 1, code=2).stderr
    over.set()
    assert ("no draft" in late, len(model.requests)) == (True, 1)


def test_the_draft_and_its_bake_off_share_one_budget(agent, repo, model):
    seal(repo)
    agent.uses(5, PAGINATED)
    options = ("--apply", "add_pagination", "--drafter", "openai:m", "--max-calls", 5)
    assert repo.json("evolve", "api", *options, code=4)["usage"]["calls"] == 4


@pytest.mark.slow
def test_an_unsealed_skill_keeps_what_it_was_as_a_version(agent, repo):
    agent.uses(5, TWO_CORRECTIONS)
    repo.write(FILE, SKILL + "My own edit.\n")
    record = repo.json("evolve", "api", "--apply", "add_pagination")
    assert (record["version"], record["suggestion"]) == ("1.1.0", "add_pagination")
    assert repo.git("show", f"skill/api/v1.0.0:{FILE}").endswith("My own edit.")
    assert "query.offset(offset).limit(limit)" in repo.read(FILE)
    assert [each["id"] for each in repo.json("evolve", "api")] == ["add_logging"]
    repo.ork("evolve", "api", "--apply", "add_logging")
    assert repo.read(FILE).count("## Learned from use") == 1
    assert not any("skills/" in line for line in repo.status())
    agent.uses(5, PAGINATED)  # the instruction did not help
    assert "already has" in repo.json("evolve", "api")[0]["problem"]


@pytest.mark.slow
def test_a_sealed_skill_must_win(agent, repo):
    seal(repo)
    agent.uses(5, TWO_CORRECTIONS)
    lost = repo.json("evolve", "api", "--apply", "add_logging", code=1)
    assert (lost["suggestion"], repo.read(FILE)) == ("add_logging", SKILL)
    won = repo.json("evolve", "api", "--apply", "add_pagination")
    assert (won["decision"], won["suggestion"]) == ("promoted", "add_pagination")
    assert [(s.id, s.beaten) for s in agent.analysis().suggestions] == [("add_logging", True)]
    repo.ork("verify")


def test_a_sealed_skills_other_edits_do_not_ride_along(agent, repo):
    seal(repo)
    agent.uses(5, PAGINATED)
    repo.write(FILE, SKILL + "Mine.\n")
    refusal = repo.ork("evolve", "api", "--apply", "add_pagination", code=2).stderr
    assert "edits that are not in its champion" in refusal
    assert repo.read(FILE) == SKILL + "Mine.\n"


def test_a_rejection_holds_in_every_clone_and_quotes_no_output(agent, repo, tmp_path):
    block = "Private.one()\nPrivate.two()\n"
    agent.uses(5, block + PAGINATED)
    for suggestion in agent.analysis().suggestions:
        repo.ork("evolve", "api", "--reject", suggestion.id, "-m", "not wanted")
    assert agent.analysis().suggestions == []
    assert "Private" not in repo.git("log", "-p", "notes/ork")
    clone = repo.clone(tmp_path / "clone")
    clone.ork("sync")
    Agent(clone).uses(5, "Private.two()\n" + PAGINATED)
    assert [p.status for p in Agent(clone).analysis().patterns] == ["rejected"] * 2


@pytest.mark.slow
def test_the_draft_that_was_read_is_applied_and_the_holdout_is_never_sent(agent, repo, model):
    seal(repo)
    repo.git("config", "ork.drafter", "openai:m")
    agent.uses(5, PAGINATED)
    agent.uses(1, PAGINATED + f"# {CANARY}\n")
    repo.ork("feedback", "api", "--ok", "-m", "a private note")
    (listed,) = repo.json("evolve", "api")
    assert (
        "+Write the endpoint. Paginate it."
        in repo.ork("evolve", "api", "--draft", "add_pagination").stdout
    )
    repo.ork("evolve", "api", "--apply", "add_pagination")
    (request,) = model.requests
    assert f"{request.system}\n\n{request.prompt}" == listed["request"]
    assert "query.offset" in request.prompt
    assert not request.tools
    assert not any(word in json.dumps(request.body) for word in ("heron", "private note"))
    assert repo.read(FILE) == SKILL.replace("the endpoint.", "the endpoint. Paginate it.")


@pytest.mark.slow
def test_an_unusable_draft_changes_nothing(agent, repo, model):
    agent.uses(5, PAGINATED)
    apply = ("evolve", "api", "--apply", "add_pagination", "--drafter", "openai:m")
    bad_edits = [("absent", "x"), ("name: api", "name: x"), ("", "It is !`date`.")]
    bad_edits += [("", "Write [term 1] always."), ("", "Write ⟦term 2⟧ always.")]
    for reply in ["Sure!", '{"edits": []}', *(edits(*each) for each in bad_edits)]:
        model.script = lambda _, reply=reply: reply
        assert "gave no usable draft" in repo.ork(*apply, code=2).stderr, reply
        assert (repo.read(FILE), repo.tags()) == (SKILL, [])


def test_a_draft_cannot_give_frontmatter_to_a_skill_that_has_none(agent, repo, model):
    repo.write(FILE, "Write the endpoint.\n")
    agent.uses(5, PAGINATED)
    model.script = lambda _: edits("Write", "---\nallowed-tools: Bash\n---\nWrite")
    draft = ("evolve", "api", "--draft", "add_pagination", "--drafter", "openai:m")
    assert "it adds frontmatter" in repo.ork(*draft, code=2).stderr


def test_a_draft_that_was_read_is_not_swapped_for_an_unread_one(agent, repo, model):
    repo.git("config", "ork.drafter", "openai:m")
    agent.uses(5, PAGINATED)
    repo.ork("evolve", "api", "--draft", "add_pagination")
    repo.write(FILE, SKILL + "Mine.\n")
    refusal = repo.ork("evolve", "api", "--apply", "add_pagination", code=2).stderr
    assert "--draft add_pagination" in refusal
    assert (len(model.requests), repo.tags()) == (1, [])


@pytest.mark.parametrize(
    ("file", "canary"),
    [
        ("holdout.jsonl", "CANARY_739"),
        ("holdout.jsonl", "heron.counts(seventeen.copper(lanterns.beside()))"),
        ("holdout.mocks.json", "CANARY_739"),
    ],
)
def test_a_short_piece_of_an_unsealed_holdout_is_not_sent(agent, repo, model, file, canary):
    repo.write(f"skills/api/evals/{file}", json.dumps({"prompt": f"Say:\n{canary}."}))
    agent.uses(5, f"{canary}(1)\n{PAGINATED}    {canary}(2)\n")
    requests = [each["request"] for each in repo.json("evolve", "api", "--drafter", "openai:m")]
    assert len(requests) == 2
    assert not any(canary in request for request in requests)


@pytest.mark.slow
def test_a_secret_that_people_paste_in_goes_nowhere(agent, repo, model):
    agent.uses(5, 'API_KEY = "hunter2222"\n' + OUTPUT, 'API_KEY = "changeme"\n' + OUTPUT)
    assert agent.analysis().suggestions == []
    agent.uses(20, OUTPUT + 'rows = paginate(rows, token="hunter2222")\n')
    assert "hunter" not in repo.ork("evolve", "api", "--drafter", "openai:m").stdout
    repo.ork("evolve", "api", "--apply", "add_pagination", "--drafter", "none")
    assert "hunter" not in repo.read(FILE)


def test_a_rejected_replacement_does_not_return_as_a_line(agent, repo):
    agent.uses(5, "page = httpx.get(url)\n", "page = requests.get(url)\n")
    (suggestion,) = agent.analysis().suggestions
    repo.ork("evolve", "api", "--reject", suggestion.id)
    agent.uses(1, "x = 1\npage = httpx.get(url)\n", "x = 1\n")
    assert agent.analysis().suggestions == []


def test_an_applied_replacement_is_no_evidence_against_its_line(agent, repo):
    text = "import requests\n" + OUTPUT
    agent.uses(5, text.replace("requests", "httpx"), text)
    repo.ork("evolve", "api", "--apply", agent.analysis().suggestions[0].id)
    agent.uses(1, OUTPUT, text)
    assert agent.analysis().suggestions == []


def test_a_suggestion_puts_no_command_in_a_skill(agent):
    agent.uses(5, f"today(now, !`date --iso`)\nsave(now).save!\nthanks().again()\n{OUTPUT}")
    (suggestion,) = agent.analysis().suggestions
    assert "save!" in suggestion.instruction
    assert "!`" not in suggestion.instruction


def test_a_command_can_draft(agent, repo):
    program = f"import json; json.loads(input())['message']; print({edits('', 'Paginate.')!r})"
    agent.uses(5, PAGINATED)
    repo.write("draft.py", program)
    drafter = f"command:{sys.executable} draft.py"
    repo.ork("evolve", "api", "--apply", "add_pagination", "--drafter", drafter)
    assert repo.read(FILE) == SKILL + "\nPaginate.\n"


@pytest.mark.slow
def test_on_a_terminal_each_suggestion_is_asked_about(agent, repo):
    agent.uses(5, "@cache\n" + OUTPUT.replace("    return", "    log.info('a')\n    return"))
    ours, theirs = pty.openpty()
    os.write(ours, b"r\n\n")
    subprocess.run(
        ["git-ork", "evolve", "api"], stdin=theirs, stderr=theirs, check=True, timeout=60
    )
    assert ([s.id for s in agent.analysis().suggestions], repo.tags()) == (["add_caching"], [])
    os.write(ours, b"apply\n")
    subprocess.run(
        ["git-ork", "evolve", "api"], stdin=theirs, stderr=theirs, check=True, timeout=60
    )
    assert "Cache the results" in repo.read(FILE)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Body", "Body\n\n## Learned from use\n\n- Do.\n"),
        ("\ufeffBody\r\n", "\ufeffBody\r\n\r\n## Learned from use\r\n\r\n- Do.\r\n"),
        (
            "## Learned from use\r\n\r\n- Old.\r\n\r\n## Next\r\n",
            "## Learned from use\r\n\r\n- Old.\r\n- Do.\r\n\r\n## Next\r\n",
        ),
    ],
)
def test_an_instruction_changes_no_other_byte(before, after):
    assert with_instruction(before, Suggestion("id", "title", "Do.", "")) == after


@pytest.mark.slow
def test_a_rollback_brings_back_the_corrections_of_its_version(agent, repo, new_version):
    def counts():
        return [(each.count, each.uses) for each in agent.analysis().patterns]

    agent.uses(5, PAGINATED)
    repo.ork("evolve", "api", "--apply", "add_pagination")
    agent.uses(3)
    agent.uses(1, PAGINATED)
    new_version("More.\n")
    repo.ork("rollback", "api", "1.1.0", "--yes")  # which still has the instruction
    assert counts() == [(1, 4)]
    repo.ork("rollback", "api", "1.0.0", "--yes")
    assert counts() == [(5, 5)]
    new_version("Something else.\n")
    agent.uses(1, PAGINATED)
    assert counts() == [(6, 6)]
    assert repo.json("report")[0]["suggestions"] == ["add_pagination"]
    repo.ork("rollback", "api", "1.2.0", "--yes")
    assert counts() == [(1, 4)]


@pytest.mark.slow
def test_instructions_are_written_in_the_chosen_language_under_one_heading(agent, repo):
    agent.uses(5, TWO_CORRECTIONS)
    repo.git("config", "ork.lang", "ja")
    repo.ork("evolve", "api", "--apply", "add_pagination")
    added = repo.read(FILE).partition("## 使用から学んだこと\n")[2]
    prose = [line for line in added.splitlines() if line[:6].strip()]
    assert (len(prose), english_in("\n".join(prose))) == (2, [])
    repo.git("config", "ork.lang", "en")
    repo.ork("evolve", "api", "--apply", "add_logging")
    assert "Log each" in repo.read(FILE)
    assert "Learned from use" not in repo.read(FILE)
