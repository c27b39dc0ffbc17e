"""Which model a name means, however a provider, a gateway or an alias spells it."""

import re

from gitork.backends.declarations import declared_by, value_of
from gitork.backends.inline_skill import entry_file
from gitork.backends.protocol import CallFailed, Export
from gitork.reading.frontmatter import Document

_FAMILIES = ("fable", "haiku", "opus", "sonnet")  # Claude Code's aliases
_SNAPSHOT = r"(-\d{4}-?\d\d-?\d\d)?"  # an API answers for a model under a dated name
# A path on any system, an address or a cloud resource. A gateway may put a provider before it.
_PRIVATE_PREFIX = re.compile(r"^(?:[\w-]+/)*(?:[/\\~.]|[A-Za-z]:|\w+://|arn:|projects/).*[/\\]")
_PROVIDERS_PREFIX = re.compile(
    r"^(?:(?:anthropic|azure|bedrock|google|models|openai|vertex_ai)/)*"
    r"(?:(?:[a-z-]+\.)?(?:anthropic|openai)\.)?"
)
_SAME_MODEL_SUFFIX = re.compile(r"(?:\[1m\]|[-:@]latest|@default)$")
_CLOUDS_REVISION = re.compile(r"-v\d+(?::\d+)?(?=-\d{8}$|$)")


def is_model(answered: str, required: str | None) -> bool:
    """A required name without a date takes any date, and an alias any model of its family."""
    if required is None:
        return True
    wanted = plain_name(required)
    if wanted in _FAMILIES:
        pattern = rf"{wanted}|claude(-\d+)*-{wanted}(-\d+)*"
    else:
        pattern = re.escape(wanted) + _SNAPSHOT
    return bool(re.fullmatch(pattern, plain_name(answered)))


def model_asked_for_by(export: Export) -> str | None:
    """The `model:` of it or of its agent, which Claude Code puts before the user's."""
    if export.kind == "instructions":
        return None
    try:
        name = value_of(Document(entry_file(export).data), "model")
    except CallFailed:  # it has no text, as a run will say
        return None
    if name.lower() in ("", "inherit") and (agent := declared_by(export).agent_file):
        name = value_of(Document(agent.data), "model")
    return None if name.lower() in ("", "inherit") else name


def publishable(model: str) -> str:
    """Without a file's folder, a host or a cloud account, which must stay out of the ledger."""
    return _PRIVATE_PREFIX.sub("", model.rstrip("/\\"))


def plain_name(model: str) -> str:
    """`us.anthropic.claude-x-4-5-20250929-v1:0` and `claude-x-4.5@20250929` give the same."""
    name = _PROVIDERS_PREFIX.sub("", publishable(model).lower())
    name = _SAME_MODEL_SUFFIX.sub("", name).replace("@", "-")
    return _CLOUDS_REVISION.sub("", name.replace(".", "-")) if name.startswith("claude-") else name
