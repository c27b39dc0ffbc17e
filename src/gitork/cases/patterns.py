"""The regular expressions of checks, which come from files and so get limits."""

import regex

from gitork.backends.protocol import CallFailed, Failure

_SECONDS = 2
_MOST_PARTS = 100_000  # that repeats add

_PART = regex.compile(r"\{(?P<times>[0-9]+)(?:,[0-9]*)?\}|\\.|\[(?:\\.|[^\]\\])*+\]|.", regex.S)
_SPACE_OUTSIDE_STRINGS = regex.compile(r'("(?:[^"\\]++|\\.)*+")| ')
_NEGATIVE_LOOKAROUND = regex.compile(r"\(\?<?!")
_COMPACT_SEPARATOR = regex.compile(r'"(?::(?:["\w(-]|\\["\[{d])|,\\?")')


def require_pattern(pattern: str) -> None:
    if _parts_written_out(pattern) > _MOST_PARTS + len(pattern):
        raise ValueError(f"this pattern's repeats come to more than {_MOST_PARTS:,} parts")
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    except RecursionError:
        raise ValueError("this pattern is nested too deeply") from None


def is_found(pattern: str, text: str, *, ignore_case: bool) -> bool:
    flags = regex.IGNORECASE if ignore_case else 0
    try:
        return bool(regex.search(pattern, text, flags, timeout=_SECONDS))
    except TimeoutError:
        detail = f"a regex check ran for more than {_SECONDS} s; simplify it"
        raise CallFailed(Failure.TIMEOUT, detail) from None


def json_spellings(arguments: str, pattern: str) -> list[str]:
    """A call's arguments as the JSON that a pattern may be written for: `"a":1`, or `"a": 1`.

    A pattern that says what must not follow would match the other spelling for no reason,
    so it sees only its own.
    """
    compact = _SPACE_OUTSIDE_STRINGS.sub(lambda found: found[1] or "", arguments)
    if not _NEGATIVE_LOOKAROUND.search(pattern):
        return [compact, arguments]
    return [compact] if _COMPACT_SEPARATOR.search(pattern) else [arguments]


def _parts_written_out(pattern: str) -> int:
    """Compiling writes `a{3}` out as `aaa`, so repeats of repeats can take all memory."""
    groups, last = [0], 0  # the size of each open group, and of the part before this one
    for part in _PART.finditer(pattern):
        if part["times"]:
            groups[-1] += last * max(int(part["times"]) - 1, 0)
        elif part[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if part[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
        if groups[-1] > _MOST_PARTS + len(pattern):
            break
    return sum(groups)
