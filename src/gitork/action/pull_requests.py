"""Pull requests: the check, the two labels, and the one comment.

The check is a commit status. It belongs to one commit, so a waiver that is kept as one lapses with
the next, and no workflow that a fork brings can set it.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gitork.action.clone import Clone
from gitork.action.forge import Forge, PullRequest, State
from gitork.action.inputs import Inputs, MergeGroup
from gitork.audit.verify import Report
from gitork.gate.committed_edits import approval_of
from gitork.skills.publish import Change, publish
from gitork.views.plain import finding_lines
from gitork.views.pull_request import GATE_LABEL, WAIVER_LABEL, comment_on, status_of

CHECK = "ork/verify"
WAIVER = "ork/waiver"
CATCH_UP_BRANCH = "ork/catch-up"

_MARKER = "<!-- gitork -->"


@dataclass(frozen=True)
class Job:
    """One run of the Action. A method that answers an event gives whether the check passed."""

    inputs: Inputs
    forge: Forge
    clone: Clone

    def check(self, pull: PullRequest, *, was_gated: bool = False) -> bool:
        """Verifies the pull request's merge into the base, and tells the forge how it stands.

        Jobs run side by side, and the last to write wins. So if what this one read has changed by
        the time that it has written, it starts again.
        """
        commit = pull.head.sha
        while True:
            with self._reporting_errors(commit):
                is_waived = self._is_waived(pull)
                report = self._verify(pull if is_waived else None, commit)
            self._report(commit, report)
            text = comment_on(report, commit, was_gated=was_gated)
            is_due = bool(report.findings or report.changes)
            self.forge.keep_comment(pull, _MARKER, text, is_due=is_due)
            if self._is_waived(pull) == is_waived and not self.clone.is_behind():
                self.inputs.summarise(text)
                return not report.findings
            with self._reporting_errors(commit):
                self.clone.refresh()

    def check_again(self, pull: PullRequest) -> None:
        """Writes only if the status would change, since the forge limits a token's requests."""
        statuses = self.forge.statuses(pull.head.sha)
        if CHECK in statuses and WAIVER not in statuses:
            with self._reporting_errors(pull.head.sha):
                report = self._verify(None, pull.head.sha)
            if statuses[CHECK].description == status_of(report):
                return
        self.check(pull)

    def check_new_commits(self, pull: PullRequest) -> bool:
        for label in (GATE_LABEL, WAIVER_LABEL):
            self.forge.remove_label(pull, label)
        return self.check(pull)

    def check_queued(self, group: MergeGroup) -> bool:
        """Each entry of a merge queue adds one pull request to those ahead of it."""
        number = re.search(r"/pr-(\d+)-\w+$", group.head_ref)
        with self._reporting_errors(group.head_sha):
            pull = self.forge.pull_request(int(number[1])) if number else None
            waived = pull if pull and self._is_waived(pull) else None
            report = self._verify(waived, group.head_sha, group.base_sha)
        self._report(group.head_sha, report)
        return not report.findings

    def gate(self, pull: PullRequest) -> bool:
        """Grades the commit that was labelled, and pushes the verdicts."""
        commit = pull.head.sha
        try:
            if not self._has_lapsed(pull):
                self._grade(commit)
        finally:
            self.forge.remove_label(pull, GATE_LABEL)  # so that one click runs it again
        now = self.forge.pull_request(pull.number)
        return self.check(now, was_gated=now.head.sha == commit)

    def waive(self, pull: PullRequest, maintainer: str) -> bool:
        """Lets in the waivers of the commit that was labelled, and records each edit among them."""
        if self._has_lapsed(pull):
            self.forge.remove_label(pull, WAIVER_LABEL)
            return self.check(self.forge.pull_request(pull.number))
        reason = f"Waived by {maintainer} in pull request {pull.number}."
        self._record_waivers(pull, reason, are_let_in=True)
        self.forge.set_status(pull.head.sha, WAIVER, "success", reason)
        return self.check(pull)

    def withdraw_waiver(self, pull: PullRequest, maintainer: str) -> bool:
        """The ledger hears of it too, or catching up would still release these edits."""
        if self._has_waiver_status(pull):
            reason = f"Taken back by {maintainer} in pull request {pull.number}."
            self.forge.set_status(pull.head.sha, WAIVER, "failure", reason)
            self._record_waivers(pull, reason, are_let_in=False)
        return self.check(pull)

    def is_catching_up(self, pull: PullRequest) -> bool:
        return self.is_from(pull, CATCH_UP_BRANCH)

    def is_from(self, pull: PullRequest, branch: str) -> bool:
        """Whether it comes from that branch of this repository, and not from a fork's."""
        head = pull.head
        return head.ref == branch and bool(
            head.repo and head.repo.full_name == self.forge.repository
        )

    def _grade(self, commit: str) -> None:
        with self._reporting_errors(commit):
            self.forge.set_status(commit, CHECK, "pending", "The gate is running")
            self.clone.fetch_commits([commit])
            options = ("--all", "--no-worse", "--record-only", f"--from={commit}")
            self.clone.ork("promote", *options, *self.inputs.spending)
            self.clone.share_records()
            self.clone.refresh()

    def _record_waivers(self, pull: PullRequest, reason: str, *, are_let_in: bool) -> None:
        with self._reporting_errors(pull.head.sha):
            changes = [
                Change(edit.as_waiver(reason).with_values(waiver=are_let_in), edit.skill)
                for edit in self.clone.verify(pull.head.sha, allow_waivers=True).waived_edits
                if bool(approval_of(edit.state, edit.text)) != are_let_in
            ]
            publish(self.clone.repo, lambda _: changes)
            self.clone.share_records()

    def _verify(self, waived: PullRequest | None, commit: str, base: str | None = None) -> Report:
        """A waiver holds for the text that was read. Another merge may have changed that since."""
        if waived:
            report = self.clone.verify(commit, allow_waivers=True, base=base)
            if all(approval_of(edit.state, edit.text) for edit in report.waived_edits):
                return report
            if self.clone.is_behind():  # the job of the label may have only just recorded them
                self.clone.refresh()
                return self._verify(waived, commit, base)
            self.forge.set_status(waived.head.sha, WAIVER, "failure", "Its merge has changed since")
            self.forge.remove_label(self.forge.pull_request(waived.number), WAIVER_LABEL)
        return self.clone.verify(commit, allow_waivers=False, base=base)

    def _is_waived(self, pull: PullRequest) -> bool:
        """The status alone would revive if the commit came back, here or in a new pull request."""
        return self._has_waiver_status(pull) and (
            self.is_catching_up(pull)
            or self.forge.pull_request(pull.number).has_label(WAIVER_LABEL)
        )

    def _has_waiver_status(self, pull: PullRequest) -> bool:
        status = self.forge.statuses(pull.head.sha).get(WAIVER)
        return bool(status and status.state == "success")

    def _has_lapsed(self, pull: PullRequest) -> bool:
        """Whether commits were pushed between the label and this job."""
        return self.forge.pull_request(pull.number).head.sha != pull.head.sha

    def _report(self, commit: str, report: Report) -> None:
        for warning in report.warnings:
            print(finding_lines(warning, "warning"))
        for finding in report.findings:
            print(finding_lines(finding))
        print(f"{commit[:12]}: {status_of(report)}")
        state: State = "failure" if report.findings else "success"
        self.forge.set_status(commit, CHECK, state, status_of(report))

    @contextmanager
    def _reporting_errors(self, commit: str) -> Iterator[None]:
        """A check that could not be made must not leave an earlier pass standing."""
        try:
            yield
        except Exception:
            self.forge.set_status(commit, CHECK, "error", "It could not be checked. See the log.")
            raise
