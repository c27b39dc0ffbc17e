"""What a schedule runs: a recheck of every champion, then `improve` on the skills that it names."""

from gitork.action.pull_requests import Job
from gitork.skills.discovery import Catalog

_IMPROVED = "ork/improve"
_BODY = (
    "`git ork improve` found this edit on the practice cases, and it then won on the holdout. The "
    "summary of the job behind the check has each change, with the failure that it mended. Read "
    "what it took out: text that no case tests looks needless too."
)


def run_schedule(job: Job) -> bool:
    """Gives whether no champion fell, and every command got to its end."""
    have_held = _run(job, "recheck", "--all") == 0
    have_ended = [_improve(job, skill) for skill in job.inputs.improve.split()]
    return have_held and all(have_ended)


def _improve(job: Job, skill: str) -> bool:
    """Proposes a win as a pull request. While that is open, the skill is left alone."""
    clone = job.clone
    clone.refresh()
    name = Catalog(clone.repo).find(skill).name
    branch = f"{_IMPROVED}/{name}"
    if any(job.is_from(pull, branch) for pull in job.forge.open_pull_requests(clone.branch)):
        print(f"{name} is not improved again until the pull request from {branch} is closed.")
        return True
    code = _run(job, "improve", name, "--promote")
    if code == 0:
        if refusal := clone.push(branch, "--force"):
            raise refusal
        clone.share_records()
        clone.refresh()
        # What a workflow's own token pushes starts no workflow.
        job.check(job.forge.open_pull_request(branch, clone.branch, f"Improve {name}", _BODY))
    return code in (0, 1)  # finding nothing is no failure


def _run(job: Job, *arguments: str) -> int:
    """Runs a command that calls models, shares its records, and gives its exit code."""
    done = job.clone.ork(*arguments, "--markdown", *job.inputs.spending, capture=True)
    print(done.stdout)
    job.inputs.summarise(done.stdout)
    job.clone.share_records()
    return done.returncode
