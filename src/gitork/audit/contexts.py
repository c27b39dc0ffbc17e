"""Whether a skill's context is still the one that its champion came in with."""

from contextlib import suppress

from gitork.errors import NotFetched
from gitork.findings import Finding
from gitork.skills.context import committed_context, context_in, context_of, differing
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.pin import Pin
from gitork.skills.state import Branch, SkillState
from gitork.text import shell_word, some


def ungated_context(branch: Branch, skill: Skill, pin: Pin, fork: str | None) -> list[Finding]:
    """A record that names no context is held only to what has changed since `fork`, a commit."""
    state, record = SkillState(branch, skill), branch.ledger.get(pin.record)
    if not (record and state.seal and state.seal.context):
        return []
    now, changed = committed_context(state), []
    if record.context:
        if record.context == now.id:
            return []
        with suppress(NotFetched):
            changed = differing(context_of(state, record), now)
    else:
        then = context_in(branch.repo.objects.tree(fork), skill, state.seal) if fork else now
        if not (changed := differing(then, now)) or context_of(state, record).id == now.id:
            return []
    name = shell_word(skill.name)
    return [
        Finding(
            "content",
            f"{skill.shown_path}: reads {some(changed) or 'a context'}, which changed after "
            f"v{pin.version}, its champion, and has no verdict",
            f"`git ork promote {name} --no-worse` gates the edit, or `--all` for every skill that "
            f"reads it; `git ork release {name} -m REASON` waives it",
            skill.name,
            changed[0] if changed else skill.file(ENTRY),
        )
    ]
