"""What a schedule runs."""

from gitork.action.pull_requests import Job


def recheck(job: Job) -> bool:
    """Gives whether every champion was measured, and none fell."""
    done = job.clone.ork("recheck", "--all", "--markdown", *job.inputs.spending, capture=True)
    print(done.stdout)
    job.inputs.summarise(done.stdout)
    job.clone.share_records()
    return done.returncode == 0
