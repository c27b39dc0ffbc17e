"""Kinds of correction that have a name: the built-in ones, and a team's own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

from gitork.errors import FileError
from gitork.evolution.code_lines import code_of, is_prose_file, split_comment
from gitork.evolution.collect.changes import Correction
from gitork.repo.settings import SHARED_FILE, Settings

_MATCH_SECONDS = 1
_NAME = re.compile(r"\w[\w.-]*")

# Given a file's path and a correction to it, the lines that show the pattern.
Matcher = Callable[[str, Correction], list[str]]


@dataclass(frozen=True)
class NamedPattern:
    name: str
    instruction: str
    lines_in: Matcher


def named_patterns(settings: Settings) -> list[NamedPattern]:
    """A team's pattern replaces the built-in one of its name, or only its instruction."""
    patterns = {pattern.name: pattern for pattern in BUILT_IN}
    for name in dict.fromkeys(key.partition(".")[2].rpartition(".")[0] for key in own(settings)):
        added, removed, instruction = (
            settings.get(f"pattern.{name}.{key}") for key in ("added", "removed", "instruction")
        )
        if not _NAME.fullmatch(name):
            raise _invalid(name, "needs a name of letters, digits, '_' and '-'")
        if added or removed:
            matcher = _team_matcher(name, added, removed)
        elif name in patterns and instruction:
            matcher = patterns[name].lines_in
        else:
            raise _invalid(name, "needs `added` or `removed`, a regular expression")
        patterns[name] = NamedPattern(name, instruction or instruction_from(name), matcher)
    return list(patterns.values())


def own(settings: Settings) -> dict[str, str]:
    return settings.under("pattern.")


def instruction_from(name: str) -> str:
    return f"Before you finish, {name.replace('_', ' ')}: people keep having to do it afterwards."


def _team_matcher(name: str, added: str | None, removed: str | None) -> Matcher:
    import regex  # for its timeout; slow to load, and most teams have no patterns

    def finder(expression: str | None) -> Callable[[str], object]:
        try:
            # In git's syntax a single `\b` is a backspace, which nobody means.
            compiled = regex.compile((expression or "(?!)").replace("\b", r"\b"))
        except regex.error as error:
            raise _invalid(name, f"is not a regular expression: {error}") from None

        def find(line: str) -> object:
            try:
                return compiled.search(line, timeout=_MATCH_SECONDS)
            except TimeoutError:
                raise _invalid(name, "takes too long to match") from None

        return find

    in_added, in_removed = finder(added), finder(removed)
    return lambda _, change: (
        _gained(in_added, change.removed, change.added)
        + _gained(in_removed, change.added, change.removed)
    )


def _invalid(name: str, problem: str) -> FileError:
    return FileError(SHARED_FILE, None, f'[pattern "{name}"] {problem}')


def _gained(find: Callable[[str], object], old: list[str], new: list[str]) -> list[str]:
    """Rewording a line that already showed the pattern gains nothing."""
    found = list(filter(find, new))
    return found if found and len(found) > sum(1 for line in old if find(line)) else []


_code = lru_cache(maxsize=4096)(code_of)
_compiled = cache(re.compile)


def _adds(*shapes: str) -> Matcher:
    expression = "|".join(shapes)

    def find(line: str) -> object:
        return _compiled(expression).search(_code(line))

    return lambda _, change: _gained(find, change.removed, change.added)


def _adds_validation(path: str, change: Correction) -> list[str]:
    """A check that replaces another is not new, and a handler only passes an error on."""
    if any(re.search(r"^\s*assert |\bnot isinstance\(", line) for line in change.removed):
        return []
    handler = (
        i for i, line in enumerate(change.added) if re.match(r"[\s}]*(except|catch)\b", line)
    )
    checks = change._replace(added=change.added[: next(handler, None)])
    return _adds(*_CHECKS)(path, checks)


def _adds_types(path: str, change: Correction) -> list[str]:
    """A line must be there before and after, the same but for its annotations."""

    def bare(lines: list[str]) -> str:
        text = "".join(_compiled(_ANNOTATION).sub("", _code(line)) for line in lines)
        return "".join(text.split()).replace(",)", ")")

    if is_prose_file(path) and not any("(" in line for line in change.added):
        return []
    typed = _adds(*_TYPED_LINES)(path, change)
    before = bare(change.removed)
    annotated = [line for line in typed if len(core := bare([line])) > 2 and core in before]
    return annotated or _adds(*_TYPE_DEFINITIONS)(path, change)


def _removes_comments(path: str, change: Correction) -> list[str]:
    """A comment that goes with its code, or is reworded, was not removed for being one."""
    old, new = ([split_comment(line) for line in lines] for lines in change)
    surviving = {code for code, _ in new}
    if is_prose_file(path) or any(code and code not in surviving for code, _ in old):
        return []
    # Nor is code that was switched on again.
    if any(comment for _, comment in new) or any(c.lstrip("#/ ") in surviving for _, c in old if c):
        return []
    return [line for line, (_, comment) in zip(change.removed, old, strict=True) if comment]


_TYPE = r"[\w.\"']+(?:\[[^=]*?\]+|<[^=]*?>+)?"
_ANNOTATION = rf"(?:(?<=[\w)])\??: ?|\s*-> ?){_TYPE}(?: \| {_TYPE})*"
_TYPED_LINES = (
    r"\bdef \w+\(.*\w: ?[\w\"']",
    r"\) ?-> ?\S.*:$",
    r"^\s*[\w.*]+: [\w.\"']+(\[.*\])?( \| \w+)*( = .*|,)$",
    r"\b(function\b|const |let |var ).*[\w)]\??: ?[A-Za-z]",
)
_TYPE_DEFINITIONS = (
    r"^\s*(export )?(interface \w+.*\{|type [A-Z]\w*(<.*>)? =)",
    r"^\s*class \w+\((\w+\.)?TypedDict\b",
)
_CHECKS = (
    r"\braise (\w+\.)?(ValueError|TypeError|ValidationError)\b",
    r"\bthrow new (TypeError|RangeError|ValidationError|IllegalArgumentException)\b",
    r"(?<![A-Za-z])(?<!def )(?<!def _)(?<!super\(\)\.)validate\w*\(",
    r"\.(safeParse|is_valid|model_validate)\(",
    r"@(\w+_)?validat\w+|@Valid\b|\b(z|Joi|yup)\.(object|string|number)\(",
    r"\bif\b.*\bstatus\(4(00|22)\)",
    r"\bField\(.*\b(ge|gt|le|lt|min_length|max_length|pattern)=",
)

BUILT_IN = (
    NamedPattern(
        "add_pagination",
        "Paginate whatever returns a list: take a page size and an offset or cursor, give the "
        "size a default and a maximum, and say how to get the next page.",
        _adds(
            r"(?i:paginat(e|or|ed|ion)\w*)\(|\bpagination_class\b|\.page\(.*\)\.per\(",
            r"\b(?i:page_?size|per_?page|next_?cursor|(next_?)?page_?token)\b[\"']?\s*(:|=(?!=)|\))",
            r"\blimit\b.*[=:(,].*\b(offset|skip|cursor)\b|\b(offset|skip)\b.*[=:(,].*\blimit\b",
            r"\.offset\(.*\)\.|\bLIMIT \S+ OFFSET\b",
        ),
    ),
    NamedPattern(
        "add_rate_limiting",
        "Rate-limit every endpoint and every loop of outgoing calls, and answer 429 when a "
        "caller is over the limit.",
        _adds(
            r"^(?!\s*def ).*(?i:rate_?limit(er|ed|ing)?|throttle[rd]?)(\(|\.\w+\(| = )",
            r"@\w*(?i:rate_?limit|throttl)|((?<![A-Za-z])l|L)imiter\.\w+\(|\bthrottle_classes\b",
            r"\buse\(.*(\bl|L)imiter|\brate\.NewLimiter\(",
        ),
    ),
    NamedPattern(
        "add_error_handling",
        "Handle the errors of every call that can fail (I/O, network, parsing): catch the "
        "specific error, and report it with its cause.",
        _adds(
            r"^\s*except\b[\w\s.,()*]*:|^\s*rescue\b( [A-Z=]|$)",
            r"\bcatch\s*(\(.*\)\s*)?\{|\.catch\(|\bif .*\berr != nil\b",
            r"\.map_err\(|^\s*Err\(\w+\) =>|\.raise_for_status\(\)",
        ),
    ),
    NamedPattern(
        "add_types",
        "Give every function types for its parameters and its result, and define a named type "
        "for structured data.",
        _adds_types,
    ),
    NamedPattern(
        "add_validation",
        "Validate input where it enters: check presence, type and range, and refuse bad values "
        "with an error that names the field.",
        _adds_validation,
    ),
    NamedPattern(
        "add_logging",
        "Log each significant step and every failure through the project's logger, with the "
        "identifiers needed to trace it and no secrets.",
        _adds(
            r"(?<![A-Za-z])(?i:log|logger|logging|slog|console)\."
            r"(?i:debug|info|warn|warning|error|exception|critical|trace|log|print(f|ln)?)\(",
            r"\b[gG]etLogger\(|\bget_logger\(|^import logging$|\b(debug|info|warn|error)!\(",
        ),
    ),
    NamedPattern(
        "remove_comments",
        "Write no comment that repeats what the code says. Comment only on a reason that the "
        "code cannot show.",
        _removes_comments,
    ),
    NamedPattern(
        "add_auth_check",
        "Check on every endpoint that the caller is signed in and may touch the resource, "
        "before doing any work; answer 401 or 403 otherwise.",
        _adds(
            r"@\w*(login|auth|jwt|permission|role|token)\w*_required|@(requires?_auth|PreAuthorize)",
            r"(?<!def )\b(requires?|check|ensure|verify)_?"
            r"(?i:auth(?!or\b)|permission|login|admin)\w*[(,)]",
            r"\bDepends\((get_)?current_\w*user|\bpermission_classes\b",
            r":authenticate_\w+!|\[Authorize\b",
            r"\bif\b.*(\b(is_?[aA]uthenticated|is_?[aA]dmin|has_?[pP]erm\w*)\b|!req\.user\b)",
            r"\b(abort|status|sendStatus|HTTPException)\((status_code=)?40[13]\b",
        ),
    ),
    NamedPattern(
        "add_caching",
        "Cache the results of expensive reads that repeat, with a stated key and lifetime, and "
        "invalidate them on writes.",
        _adds(
            r"@(\w+\.)?(lru_cache|cache|cached|cached_property|cache_page|memoize|Cacheable)\b",
            r"[cC]ache\.(get|set|put|fetch|get_or_set)\(|^[^:]*[cC]ache\[[^]]+\] = |\.setex\(",
            r"\b(useMemo|memoize|TTLCache|LRUCache)\(",
        ),
    ),
    NamedPattern(
        "add_retry_logic",
        "Retry calls that can fail for a moment, a bounded number of times with exponential "
        "backoff, and only where repeating them is safe.",
        _adds(
            r"@(\w+\.)?(retry|Retryable)\b|@backoff\.|\b(Retry|Retrying|retry|with_?[rR]etry)\(",
            r"\bfor \(?(let |int )?(attempt|retry)\b|\bfor \w+ in range\(.*(?i:retries|attempts)",
            r"\bwhile\b.*\b(?i:attempts?|retries|retry_?count)\b ?[<>]",
            r"\b(?i:max_?retries) ?= ?([2-9]|\d\d)",
        ),
    ),
    NamedPattern(
        "add_test_case",
        "Write tests with the code: the usual case, each boundary, and each way that it can fail.",
        _adds(
            r"^\s*(async )?def test(_\w*|[A-Z]\w*)?\(|^\s*(it|test)(\.each)?\([\"'`]",
            r"^func Test\w+\(|^\s*#\[(tokio::)?test\]|^\s*@Test\b|^\s*it [\"'].* do$",
        ),
    ),
)
