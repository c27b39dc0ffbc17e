"""Rate limits, outages and timeouts through `promote`, on a clock that skips the waiting."""

import threading
import time

import pytest

import gitork
from gitork.bakeoff.back_off import PATIENCE_SECONDS
from support.clock import SkippingClock
from support.servers import HttpError, OpenAIServer
from support.skills import before_each_run, edit, once


def honest(request):
    return request.system


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(honest) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.environment["OPENAI_BASE_URL"])
        yield running


@pytest.fixture
def clock(monkeypatch):
    return SkippingClock(monkeypatch)


@pytest.fixture
def edited(sealed):
    edit(sealed, 12)
    return sealed


def promoted(repo, **options):
    return gitork.promote("notes", runner="openai:m", repo=repo.root, **options).verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        HttpError(503),
        HttpError(429),
        HttpError(429, headers={"Retry-After": "60"}),
        HttpError(429, headers={"retry-after-ms": "1"}),
    ],
    ids=["outage", "rate limit", "long wait", "short waits"],
)
def test_two_minutes_are_waited_out_in_silence(edited, server, clock, capsys, fault):
    server.script = lambda request: fault if clock.now < 120 else honest(request)
    verdict = promoted(edited)
    assert (verdict.decision, verdict.challenger_score) == ("promoted", 10)
    assert verdict.usage.failed < (100 if "retry-after-ms" in fault.headers else 32)
    assert capsys.readouterr() == ("", "")


def test_a_limit_for_each_minute_is_kept_to_for_as_long_as_it_takes(edited, server, clock):
    served, lock = [], threading.Lock()

    def four_a_minute(request):
        with lock:
            if sum(clock.now - at < 60 for at in served) >= 4:
                return HttpError(429)
            served.append(clock.now)
        return honest(request)

    server.script = four_a_minute
    assert promoted(edited).decision == "promoted"
    assert clock.now > PATIENCE_SECONDS


def test_an_outage_that_lasts_stops_the_bake_off(edited, server, clock):
    server.script = lambda _: HttpError(503)
    verdict = promoted(edited)
    assert (verdict.decision, verdict.reason) == (
        "inconclusive",
        "The runner is not answering: error.",
    )
    assert PATIENCE_SECONDS <= clock.now <= PATIENCE_SECONDS + 20


def test_a_wait_of_hours_is_not_begun(edited, server, clock):
    server.script = lambda _: HttpError(429, headers={"Retry-After": "7200"})
    assert "rate limit" in promoted(edited, jobs=1).reason
    assert (clock.now, len(server.requests)) == (0, 1)


def test_a_server_that_was_never_there_is_not_waited_for(edited, server, clock):
    server.shutdown()
    server.server_close()
    assert (promoted(edited).reason, clock.now) == (
        "The runner is not answering: no connection.",
        0,
    )


def test_a_server_that_restarts_is_waited_for(edited, server, clock, monkeypatch):
    import httpx2

    send = httpx2.AsyncClient.send

    async def refused_for_a_minute(client, request, **options):
        if len(server.requests) >= 2 and clock.now < 60:
            raise httpx2.ConnectError("refused")
        return await send(client, request, **options)

    monkeypatch.setattr(httpx2.AsyncClient, "send", refused_for_a_minute)
    assert (promoted(edited, jobs=1).decision, clock.now >= 60) == ("promoted", True)


def test_one_line_says_that_it_waits(edited, server):
    limit = HttpError(429, headers={"retry-after-ms": "100"})
    server.script = lambda request: limit if len(server.requests) <= 12 else honest(request)
    told = edited.ork("promote", "notes", "--runner", "openai:m").stderr
    assert told.count("The runner has hit a rate limit. Waiting") == 1


def test_a_command_can_say_that_its_service_failed(edited, monkeypatch):
    before_each_run(monkeypatch, once("exit 75"))
    assert "The runner is unavailable. Waiting" in edited.ork("promote", "notes").stderr


@pytest.mark.slow
def test_runs_that_keep_timing_out_stop_early_and_name_the_limit(edited, monkeypatch):
    before_each_run(monkeypatch, "sleep 60")
    edited.git("config", "ork.timeout", "0.2")
    verdict = edited.json("promote", "notes", code=4)
    assert "after 0.2 s. Allow more with --timeout" in verdict["reason"]
    assert verdict["usage"]["calls"] <= 10
    assert "after 0.1 s" in edited.json("promote", "notes", "--timeout", 0.1, code=4)["reason"]


@pytest.mark.slow
def test_calls_that_time_out_in_a_queue_are_not_given_up_on(edited, server, clock):
    turn = threading.Lock()

    def one_at_a_time(request):
        is_queued = turn.locked()
        with turn:
            time.sleep(0.01)
        return HttpError(408) if is_queued and len(server.requests) <= 16 else honest(request)

    server.script = one_at_a_time
    assert promoted(edited, jobs=8).decision == "promoted"


@pytest.mark.parametrize("value", ["10m", "0", "nan"])
def test_a_timeout_that_is_no_number_of_seconds_is_refused(edited, value):
    edited.git("config", "ork.timeout", value)
    assert "ork.timeout" in edited.ork("promote", "notes", code=2).stderr
    assert "--timeout" in edited.ork("promote", "notes", "--timeout", value, code=2).stderr
