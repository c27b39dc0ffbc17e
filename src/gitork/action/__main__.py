"""The Action's program. The event that started the job says what it is to do."""

import os
import secrets
import sys
import tempfile
from pathlib import Path

from gitork.action.catching_up import catch_up
from gitork.action.clone import Clone
from gitork.action.forge import Forge, PullRequest
from gitork.action.inputs import Event, Inputs
from gitork.action.pull_requests import Job
from gitork.action.scheduled import run_schedule
from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.views.plain import finding_lines
from gitork.views.pull_request import GATE_LABEL, WAIVER_LABEL


def main() -> int:
    inputs = Inputs.model_validate(dict(os.environ))
    del os.environ["ORK_TOKEN"]
    # The log shows a stranger's file names, which the runner must not take for its commands.
    print(f"::stop-commands::{(resume := secrets.token_hex())}")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if run(inputs, Path(scratch)) else 1
    except OrkError as error:
        print(finding_lines(Finding.of("action", error)))
        return error.exit_code
    finally:
        print(f"::{resume}::")


def run(inputs: Inputs, scratch: Path) -> bool:
    log_url = f"{inputs.repository_url}/actions/runs/{inputs.run_id}"
    forge, event = Forge(inputs.api_url, inputs.repository, inputs.token, log_url), inputs.event

    def job_on(branch: str) -> Job:
        return Job(inputs, forge, Clone(inputs, branch.removeprefix("refs/heads/"), scratch))

    if inputs.event_name == "pull_request_target" and (pull := event.pull_request):
        return pull.state != "open" or _answer(job_on(pull.base.ref), event, pull)
    if group := event.merge_group:
        return job_on(group.base_ref).check_queued(group)
    if inputs.event_name == "push":
        return catch_up(job_on(inputs.ref_name))
    if inputs.event_name in ("schedule", "workflow_dispatch"):
        return run_schedule(job_on(inputs.ref_name))
    raise OrkError(
        f"this action does not answer the event {inputs.event_name}",
        "`git ork init --ci` writes a workflow with the right ones",
    )


def _answer(job: Job, event: Event, pull: PullRequest) -> bool:
    label = event.label.name if event.label else None
    if (event.action, label) == ("labeled", GATE_LABEL):
        return job.gate(pull)
    if (event.action, label) == ("labeled", WAIVER_LABEL) and event.sender:
        return job.waive(pull, event.sender.login)
    if (event.action, label) == ("unlabeled", WAIVER_LABEL) and event.sender:
        return job.withdraw_waiver(pull, event.sender.login)
    if event.action == "synchronize":
        return job.check_new_commits(pull)
    return job.check(pull)


if __name__ == "__main__":
    sys.exit(main())
