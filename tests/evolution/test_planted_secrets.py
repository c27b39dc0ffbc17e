"""Secrets that people write into an agent's output reach no drafter, skill, record or report."""

import json
from random import Random

import pytest

from gitork.evolution.answers import Answers
from gitork.evolution.recurring import Part
from gitork.evolution.seen import Seen
from gitork.usage.corrections import Correction
from support.planted import every_place, pieces_in, secrets_of_every_shape
from support.servers import OpenAIServer

USES = 5
FILLER = "".join(f"line {number} of what the agent wrote\n" for number in range(3))
HANDLED = "try:\n    start()\n{}\nexcept OSError:\n    raise\n"


def corrections(random):
    """For each place, the file's ending and its text before and after, and the secret."""
    for ending, place in every_place():
        secret = random.choice(secrets_of_every_shape(random))
        planted, dummy = (place.replace("@@", value) + "\n" for value in (secret, "example"))
        ways = [("", planted), (dummy, planted), (planted, dummy), (planted, "")]
        if ending == "py":
            ways.append(("start()\n", HANDLED.format(planted)))
        yield ending, *random.choice(ways), secret


def correct_every_use_alike(agent, planted):
    for use in range(USES):
        paths = [f"local/{use}-{number}.{each[0]}" for number, each in enumerate(planted)]
        for path, (_, before, _, _) in zip(paths, planted, strict=True):
            agent.repo.write(path, FILLER + before)
        agent.repo.ork("use", "api", *paths)
        for path, (_, _, after, _) in zip(paths, planted, strict=True):
            agent.repo.write(path, FILLER + after)
        agent.prompt()


@pytest.mark.parametrize("seed", range(10))
def test_no_part_that_recurs_quotes_a_secret(seed):
    for ending, before, after, secret in corrections(Random(seed)):
        seen, change = Seen([], Answers()), Correction(before.splitlines(), after.splitlines())
        for use in range(USES):
            seen.add(use, f"a.{ending}", [change], discarded=False)
        quoted = [str(seen.quoted(part)) for part in seen.by_part]
        assert not pieces_in(" ".join(quoted), secret, 5), (before, after)


@pytest.mark.slow
def test_no_secret_leaves_by_any_way(agent, repo, monkeypatch):
    repo.write(".gitignore", "local/\n")
    repo.commit()
    planted = list(corrections(Random(0)))
    planted.append(("py", "start()\n", HANDLED.format('go(pw="Inv3nted$!")'), "Inv3nted$!"))
    planted.append(("py", "", 'audit(key="Inv3nted{2}")\n', "Inv3nted{2}"))
    correct_every_use_alike(agent, planted)
    said = [json.dumps(agent.start())]

    def run(*words):
        done = repo.ork(*words)
        said.extend([done.stdout, done.stderr])

    with OpenAIServer(lambda _: '{"edits": [{"old": "", "new": "Take care."}]}') as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        for command in (["report"], ["analyze", "api"], ["evolve", "api", "--drafter=openai:m"]):
            run(*command)
            said.append(json.dumps(repo.json(*command), ensure_ascii=False))
        run("report", "--html", "-")
        suggestions = agent.analysis().suggestions
        for suggestion in suggestions:
            run("evolve", "api", "--draft", suggestion.id, "--drafter=openai:m")
    assert {each.id.partition("-")[0] for each in suggestions} > {"add_error_handling"}
    assert len(server.requests) == len(suggestions)
    for suggestion in suggestions:
        run("evolve", "api", "--apply", suggestion.id, "--drafter=none")
    correct_every_use_alike(agent, planted)
    for suggestion in agent.analysis().suggestions:
        run("evolve", "api", "--reject", suggestion.id)

    skill = repo.read("skills/api/SKILL.md")
    assert "except OSError:" in skill
    requests = [f"{request.system}{request.prompt}{request.body}" for request in server.requests]
    objects = repo.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    everything = "\n".join([*said, *requests, skill, objects])
    for _, before, after, secret in planted:
        # A short run of digits may turn up in a hash by chance.
        length = 10 if set(secret) <= set("0123456789abcdef") else 6
        assert not pieces_in(everything, secret, length), (before, after)
        # Nor can an id confirm a guess.
        lines = [" ".join(line.split()) for line in (before + after).split("\n") if secret in line]
        guesses = [Part("replace", "example", secret), Part("replace", secret, "example")]
        guesses += [Part("add", "", line) for line in lines]
        guesses += [Part("drop", line, "") for line in lines]
        assert not any(guess.id in everything for guess in guesses)
