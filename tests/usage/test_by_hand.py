from gitork.usage.health import Figures
from support.agent import OUTPUT, PAGINATED, REWRITTEN


def test_use_follows_files_from_any_folder(agent, repo):
    name = "利用者\u3000一覧.py"
    repo.write(f"src/{name}", OUTPUT)
    repo.write("src/.env", "KEY=1")
    repo.write("src/\x1b.py", OUTPUT)
    use = repo.json("use", "api", name, ".env", "\x1b.py", cwd="src")
    assert (use["followed"], list(use["passed_over"])) == ([f"src/{name}"], [".env", "\x1b.py"])
    repo.write(f"src/{name}", PAGINATED)
    assert [pattern["id"] for pattern in repo.json("analyze", "api")["patterns"]] == [
        "add_pagination"
    ]


def test_a_new_output_in_the_same_file_is_no_correction(agent, repo):
    for text in (OUTPUT, REWRITTEN):
        repo.ork("use", "api", repo.write("out.py", text))
    assert agent.figures() == Figures(uses=2)


def test_bad_input_counts_nothing(agent, repo):
    assert "nope.py: is not a file" in repo.ork("use", "api", "nope.py", code=2).stderr
    assert "did you mean api" in repo.ork("use", "apo", code=2).stderr
    repo.ork("feedback", "api", "--ok", "--fail", code=2)
    assert agent.figures().uses == 0


def test_feedback_outranks_what_was_kept(agent, repo):
    agent.produce()
    assert not repo.json("feedback", "api", "--fail", "-m", "wrong table")["new_use"]
    agent.prompt()
    assert agent.figures() == Figures(uses=1, failures=1, reviewed=1)
    assert repo.json("feedback", "api", "--ok")["new_use"]
    assert "wrong table" in repo.ork("analyze", "api").stdout
    assert agent.figures().success_rate == 0.5


def test_feedback_follows_a_use_past_an_edit_but_not_past_a_version(agent, repo, new_version):
    new_version()
    agent.uses(2)
    repo.write("skills/api/SKILL.md", repo.read("skills/api/SKILL.md") + "Mended.\n")
    assert not repo.json("feedback", "api", "--fail")["new_use"]
    new_version()
    assert repo.json("feedback", "api", "--fail")["new_use"]


def test_an_unknown_outcome_is_shown_as_unknown(agent, repo):
    assert "git ork release --all" in repo.ork().stdout
    repo.ork("use", "api")
    assert repo.ork().stdout.splitlines()[1].split() == [
        "api",
        "-",
        "-",
        "1",
        "unknown",
        "1",
        "-",
        "-",
        "-",
    ]


def test_feedback_finds_an_edit_before_the_file_is_written_again(agent, repo):
    repo.ork("use", "api", repo.write("out.py", OUTPUT))
    repo.write("out.py", PAGINATED)
    repo.ork("feedback", "api", "--ok")
    repo.ork("use", "api", repo.write("out.py", OUTPUT))
    assert agent.figures().edits == 1
