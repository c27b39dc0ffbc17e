"""What keeps a content from becoming a version, even as a waiver. It takes no call to tell."""

from gitork.errors import FileError
from gitork.ledger.records import Erasure
from gitork.repo.objects import Tree
from gitork.skills.content import has_text_of
from gitork.skills.layout import ENTRY
from gitork.skills.loading import require_still_loadable
from gitork.skills.state import SkillState


def require_fit_for_a_version(state: SkillState, content: Tree) -> None:
    _require_no_erased_text(state, content)
    require_still_loadable(state, content)


def _require_no_erased_text(state: SkillState, content: Tree) -> None:
    """Reads only the skill's own records, since `Ledger.erased` searches the whole ledger."""
    erasures = (r for r in state.ledger.records(state.skill.name) if isinstance(r, Erasure))
    for version in (state.ledger.get(each) for erasure in erasures for each in erasure.erases):
        if version and has_text_of(content, version):
            raise FileError(
                state.skill.file(ENTRY),
                None,
                f"the skill has the text of v{version.version}, which was erased",
                "take out what it was erased for, or if that was only its reason, reword anything",
            )
