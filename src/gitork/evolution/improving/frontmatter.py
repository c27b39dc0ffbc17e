"""What an edit may do to a file's frontmatter, which can grant tools: reword a description."""

import re

import yaml

from gitork.reading.frontmatter import Document, frontmatter_of

_DESCRIPTION = re.compile(r"^description:.*\n(?:[ \t].*\n|\r?\n)*", re.MULTILINE)
_LONGEST_DESCRIPTION = 1024  # by the Agent Skills specification


def keeps_frontmatter(old: str, new: str, *, may_describe: bool) -> bool:
    before, after = frontmatter_of(old), frontmatter_of(new)
    if before == after or not may_describe:
        return before == after
    if _DESCRIPTION.sub("", before, 1) != _DESCRIPTION.sub("", after, 1):
        return False
    was, now = _DESCRIPTION.search(before), _DESCRIPTION.search(after)
    if not (now and 0 < len(Document(new.encode()).prose("description")) <= _LONGEST_DESCRIPTION):
        return False
    # Agents load `description: Use when: asked`. One that was like that already may stay so.
    was_loose = was is not None and not _is_one_value(was[0])
    return _is_one_value(now[0]) or (was_loose and len(now[0].strip().splitlines()) == 1)


def _is_one_value(source: str) -> bool:
    """Whether it is YAML with no other key, which a rare kind of line break could bring in."""
    try:
        node = yaml.compose(source, Loader=yaml.SafeLoader)
    except yaml.YAMLError:
        return False
    return isinstance(node, yaml.MappingNode) and len(node.value) == 1
