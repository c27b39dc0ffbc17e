"""The Action's jobs in this process, with a bare repository and a forge that is a few lists."""

import itertools

import pytest
from pydantic import ValidationError

from gitork.action.catching_up import catch_up
from gitork.action.clone import Clone
from gitork.action.forge import ForgeError, Label, PullRequest, Status
from gitork.action.inputs import Inputs
from gitork.action.pull_requests import CHECK, Job
from gitork.action.scheduled import run_schedule
from gitork.errors import OrkError
from gitork.views.pull_request import GATE_LABEL, WAIVER_LABEL
from support.confinement import needs_bubblewrap
from support.drafter import DRAFTER, questions_asked
from support.practice import practice_cases, write_practice
from support.skills import PATH, SKILL, edit, skill_text

pytestmark = pytest.mark.slow


class Project:
    """Stands in for the forge, and makes the jobs."""

    repository = "remote"

    def __init__(self, team):
        self.repo, self.remote = team.first, team.remote
        self.pulls, self.written = [], []
        self.before_writing = lambda: None
        self._jobs = itertools.count()

    def job(self):
        folder = self.remote.root.parent
        given = {field.alias: "" for field in Inputs.model_fields.values()}
        given |= {"GITHUB_SERVER_URL": folder.as_uri(), "GITHUB_REPOSITORY": self.repository}
        inputs = Inputs.model_validate(given | {"GITHUB_STEP_SUMMARY": folder / "summary"})
        return Job(inputs, self, Clone(inputs, "main", folder / f"job{next(self._jobs)}"))

    def propose(self, change):
        branch = f"pr{len(self.pulls)}"
        self.repo.git("switch", "--quiet", "--create", branch, "main")
        change(self.repo)
        head = {"ref": branch, "sha": self.repo.commit(branch)}
        self.repo.git("push", "--quiet", "origin", branch)
        self.repo.git("switch", "--quiet", "main")
        base = {"ref": "main", "sha": self.repo.head()}
        self.pulls.append(PullRequest(number=len(self.pulls), state="open", head=head, base=base))
        return self.pulls[-1]

    def waive(self, pull):
        pull.labels = [Label(id=1, name=WAIVER_LABEL)]
        assert self.job().waive(pull, "maintainer")

    def merge(self, pull):
        self.repo.git("pull", "--quiet", "--ff-only")
        self.repo.git("merge", "--quiet", "--no-edit", pull.head.sha)
        self.repo.git("push", "--quiet")
        pull.state = "closed"

    def state_of(self, pull):
        return self.statuses(pull.head.sha)[CHECK].state

    def pull_request(self, number):
        return self.pulls[number]

    def open_pull_requests(self, base):
        return [pull for pull in self.pulls if pull.state == "open"]

    def open_pull_request(self, *_):
        raise ForgeError("GitHub Actions is not permitted to create pull requests")

    def statuses(self, commit):
        return {status.context: status for each, status in self.written if each == commit}

    def set_status(self, commit, context, state, description):
        meanwhile, self.before_writing = self.before_writing, lambda: None
        meanwhile()
        self.written.append((commit, Status(context=context, state=state, description=description)))

    def remove_label(self, pull, name):
        pull.labels = [label for label in pull.labels if label.name != name]

    def create_labels(self, descriptions):
        pass

    def keep_comment(self, *_, is_due):
        pass


@pytest.fixture
def project(team):
    return Project(team)


def harm(repo):
    edit(repo, 0)


def test_a_waiver_does_not_come_back_with_its_commit(project):
    pull = project.propose(harm)
    project.waive(pull)
    assert not project.job().check_new_commits(pull)  # it was pushed away, and now back


def test_catching_up_releases_only_on_a_waiver_that_stands(project):
    pull, repo = project.propose(harm), project.repo
    project.waive(pull)
    pull.labels = []
    assert not project.job().withdraw_waiver(pull, "maintainer")
    project.merge(pull)
    assert not catch_up(project.job())
    assert project.remote.tags() == ["skill/notes/v1.0.0"]
    repo.ork("sync")
    assert "took back the waiver" in repo.ork("log").stdout


def test_a_waiver_is_used_up_by_its_version(project):
    pull, repo = project.propose(harm), project.repo
    project.waive(pull)
    project.merge(pull)
    assert catch_up(project.job())
    repo.git("pull", "--quiet", "--ff-only")
    repo.ork("sync")
    repo.ork("rollback", "notes", "1.0.0", "--yes")
    harm(repo)
    repo.commit()
    repo.git("push", "--quiet")
    repo.ork("sync")
    assert not catch_up(project.job())


def test_a_job_that_a_newer_push_overtakes_leaves_the_pins_to_that_one(project):
    first, second = project.propose(harm), project.propose(lambda repo: repo.write("a.md", "A\n"))
    project.waive(first)
    project.merge(first)
    overtaken = project.job()
    project.merge(second)
    assert catch_up(overtaken)
    assert catch_up(project.job())
    assert len(project.remote.tags()) == 2


def test_a_slow_job_does_not_have_the_last_word(project):
    pull = project.propose(harm)
    project.before_writing = lambda: project.waive(pull)
    assert project.job().check(pull)
    assert project.state_of(pull) == "success"

    other = project.propose(lambda repo: repo.write(f"{PATH}/more.md", "More.\n"))

    def merge_the_other():
        project.merge(other)
        catch_up(project.job())

    project.before_writing = merge_the_other
    assert not project.job().check(pull)
    assert (project.state_of(pull), pull.labels) == ("failure", [])


def test_a_push_checks_every_open_pull_request_and_writes_only_what_changed(project):
    unrelated = project.propose(lambda repo: repo.write("README.md", "Hello.\n"))
    edited, repo = project.propose(harm), project.repo
    catch_up(project.job())  # as when the workflow is new
    assert [project.state_of(each) for each in (unrelated, edited)] == ["success", "failure"]

    repo.ork("retire", "notes", "-m", "Unused")
    repo.git("push", "--quiet")
    repo.ork("sync")
    written = len(project.written)
    catch_up(project.job())
    assert (project.state_of(edited), len(project.written)) == ("success", written + 1)


def test_open_pull_requests_are_checked_even_if_the_pins_cannot_be_sent(project):
    first = project.propose(harm)
    second = project.propose(lambda repo: repo.write(f"{PATH}/more.md", "More.\n"))
    for pull in (first, second):
        project.waive(pull)
    project.merge(first)
    protection = '#!/bin/sh\ntest "$1" != refs/heads/main\n'
    project.remote.write("hooks/update", protection).chmod(0o755)
    with pytest.raises(ForgeError):
        catch_up(project.job())
    assert project.state_of(second) == "failure"


def test_a_file_that_was_uploaded_with_other_line_endings_catches_up(project):
    repo = project.repo
    pull = project.propose(lambda _: repo.write(SKILL, skill_text(12).replace("\n", "\r\n")))
    repo.ork("promote", "notes", "--record-only", "--from", pull.head.sha)
    repo.ork("sync")
    project.merge(pull)
    repo.write(".gitattributes", "*.md text\n")
    repo.git("add", ".gitattributes")
    repo.git("commit", "--quiet", "--message", "Normalise")
    repo.git("push", "--quiet")
    assert catch_up(project.job())
    assert "skill/notes/v1.1.0" in project.remote.tags()


def test_a_gate_that_cannot_start_takes_its_label_off(project):
    pull = project.propose(harm)
    pull.labels = [Label(id=1, name=GATE_LABEL)]
    with pytest.raises(OrkError, match="no runner"):
        project.job().gate(pull)
    assert (project.state_of(pull), pull.labels) == ("error", [])


def test_a_missing_input_does_not_print_the_others():
    with pytest.raises(ValidationError) as raised:
        Inputs.model_validate({"ORK_TOKEN": "dummy"})
    assert "dummy" not in str(raised.value)


@needs_bubblewrap
def test_a_schedule_proposes_what_improve_won_and_then_waits_for_that(project, monkeypatch):
    write_practice(project.repo, practice_cases())
    project.repo.commit()
    project.repo.git("push", "--quiet")
    main = project.repo.head()

    def open_pull_request(head, base, title, body):
        tip = {"ref": head, "sha": project.remote.git("rev-parse", head)}
        tip["repo"] = {"full_name": project.repository}
        project.pulls.append(PullRequest(number=0, state="open", head=tip, base=tip))
        return project.pulls[-1]

    def schedule():
        job = project.job()
        job.inputs.runner, job.inputs.improve = "command:cat $ORK_SKILL_FILE", "notes"
        job.clone.repo.run("config", "ork.drafter", DRAFTER)
        return run_schedule(job)

    monkeypatch.setattr(project, "open_pull_request", open_pull_request)
    assert schedule()
    (pull,) = project.pulls
    assert (pull.head.ref, project.state_of(pull)) == ("ork/improve/notes", "success")
    assert project.remote.git("rev-parse", "main") == main
    assert "skill/notes/v1.1.0" in project.remote.tags()
    asked = questions_asked()
    assert schedule()
    assert (len(project.pulls), questions_asked()) == (1, asked)
