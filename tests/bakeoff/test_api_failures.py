"""Each API backend through `promote`, against a server that misbehaves on one case."""

import math
import threading

import pytest

import gitork
from support.clock import SkippingClock
from support.servers import Answer, AnthropicServer, Grade, HttpError, OpenAIServer
from support.skills import edit, seal_new

pytestmark = pytest.mark.slow

HANG = object()
SERVERS = {"anthropic": AnthropicServer, "openai": OpenAIServer}
# The words of each API. A cut or refused reply holds what would otherwise get full marks.
PERFECT = '{"reasoning": "good", "scores": {"quality": 10}}'
CUT = {"anthropic": "max_tokens", "openai": "length"}
REFUSED = {"anthropic": "refusal", "openai": "content_filter"}


def faults(kind):
    """By the case that each hits: the response, and the word for it in the ledger."""
    return {
        "h0": (HttpError(429, "rate_limit_error", headers={"Retry-After": "1"}), "rate limit"),
        "h1": (HttpError(529, "overloaded_error"), "error"),
        "h2": (Answer(PERFECT, stop=REFUSED[kind]), "refusal"),
        "h3": (Answer(PERFECT, stop=CUT[kind]), "truncated reply"),
        "h4": (HANG, "timeout"),
    }


def judged_skill(repo):
    cases = [{"id": f"h{n}", "prompt": f"ask h{n}.", "must": ["is right"]} for n in range(10)]
    seal_new(repo, cases=cases)
    edit(repo, 9)


class Flaky:
    """Misbehaves for the challenger, on each faulty case's next `times` tries."""

    def __init__(self, kind, of_judge, clock):
        self.clock = clock
        self.faults, self.of_judge, self.over = faults(kind), of_judge, threading.Event()
        self.strike(times=math.inf)

    def strike(self, times):
        self.times, self.tries = times, {case: [] for case in self.faults}

    def __call__(self, request):
        is_challenger = "\ngood\n" in request.prompt or "fact-5" in request.system
        case = next((case for case in self.faults if f"ask {case}." in request.prompt), None)
        # A runner that refuses for one side alone has a score of 0, and no failure.
        is_struck = is_challenger or (case == "h2" and not self.of_judge)
        if case and is_struck and request.is_grading == self.of_judge:
            self.tries[case].append(self.clock.now)
            if len(self.tries[case]) <= self.times:
                response = self.faults[case][0]
                return response if response is not HANG else str(self.over.wait(120))
        if request.is_grading:
            return Grade(8 if is_challenger else 3)
        return "good" if is_challenger else "poor"


@pytest.mark.parametrize("of_judge", [False, True], ids=["runner", "judge"])
@pytest.mark.parametrize("kind", SERVERS)
def test_faults_give_no_score_while_they_last_and_the_right_one_after(
    prepared, monkeypatch, kind, of_judge
):
    repo, script = prepared(judged_skill), Flaky(kind, of_judge, SkippingClock(monkeypatch))
    with SERVERS[kind](script) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        options = {"runner": f"{kind}:m", "timeout": 1, "repo": repo.root}
        outcome = gitork.promote("notes", **options)
        stuck = outcome.verdict
        assert stuck.failed == {case: word for case, (_, word) in script.faults.items()}
        assert (outcome.exit_code, stuck.challenger_score, stuck.cases) == (4, None, [])
        first, second, *_ = script.tries["h0"]
        assert second - first >= 1  # Retry-After

        script.strike(times=1)
        won = gitork.promote("notes", **options).verdict
        script.over.set()
    assert (won.decision, won.champion_score, won.challenger_score) == ("promoted", 3, 8)
    assert won.usage.failed >= 5
