"""The command that a report points to."""

from gitork.evolution.analysis import Health
from gitork.ledger.read import Ledger
from gitork.repo.git import Repo
from gitork.skills.layout import HOLDOUT, PIN, PRACTICE
from gitork.text import shell_word
from gitork.usage.claude_settings import has_hooks


def next_step(repo: Repo, healths: list[Health]) -> str | None:
    """The most useful command to run after a report, if there is one."""
    for health in healths:
        if health.suggestions:
            return f"git ork evolve {shell_word(health.called)}"
    if not healths or any(health.figures.uses for health in healths):
        return None
    for health in healths:
        holdout, pin = (repo.root / health.skill.file(each) for each in (HOLDOUT, PIN))
        if holdout.exists() and not pin.exists():
            return f"git ork seal {shell_word(health.called)}"
    if not Ledger(repo).tips:
        if any((repo.root / health.skill.file(PRACTICE)).exists() for health in healths):
            return "git ork seal --all"
        return "git ork release --all -m baseline"
    if not has_hooks(repo):
        return "git ork init --claude"
    return f"claude {shell_word(f'/{healths[0].skill.name}')}"
