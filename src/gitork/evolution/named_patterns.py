"""Kinds of correction that have a name: the built-in ones, and a team's own."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from gitork.errors import FileError
from gitork.evolution.code_lines import code_of, is_prose_file, is_test_file, split_comment
from gitork.repo.settings import SHARED_FILE, Settings
from gitork.translation import chosen_language, speaking, term, tr
from gitork.usage.corrections import Correction

_MATCH_SECONDS = 1
_NAME = re.compile(r"\w[\w.-]*")

# Given a file's path and a correction to it, the lines that show the pattern.
Matcher = Callable[[str, Correction], list[str]]


@dataclass(frozen=True)
class NamedPattern:
    """A kind of correction, the instruction that prevents it, and how to recognise it."""

    name: str
    instruction: str
    lines_in: Matcher

    def shown_in(self, path: str, changes: list[Correction]) -> list[list[str]]:
        """The lines that show this pattern, in each correction to one file.

        What only moves within the file shows nothing.
        """
        found = [self.lines_in(path, change) for change in changes]
        if len(changes) == 1 or not any(found):
            return found
        undone = (self.lines_in(path, Correction(added, removed)) for removed, added in changes)
        if sum(map(len, found)) <= sum(map(len, undone)):
            return [[] for _ in changes]
        old, new = (
            Counter(line.strip() for lines in side for line in lines)
            for side in zip(*changes, strict=True)
        )
        return [[at for at in lines if old[at.strip()] != new[at.strip()]] for lines in found]


def named_patterns(settings: Settings) -> list[NamedPattern]:
    """The built-in patterns and the team's own.

    A team's pattern replaces the built-in one of its name, or only its instruction.
    """
    with speaking(chosen_language()):
        patterns = {
            each.name: replace(each, instruction=term("instructions", each.instruction))
            for each in BUILT_IN
        }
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
    with speaking(chosen_language()):
        return tr(
            "Before you finish, {task}: people keep having to do it afterwards.",
            task=name.replace("_", " "),
        )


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
    """The new lines that `find` accepts, if there are more of them than before.

    Rewording a line that already showed the pattern gains nothing.
    """
    found = list(filter(find, new))
    return found if found and len(found) > sum(1 for line in old if find(line)) else []


_code = lru_cache(maxsize=4096)(code_of)
_compiled = cache(re.compile)


def _adds(*shapes: str) -> Matcher:
    expression = "|".join(shapes)

    def find(line: str) -> object:
        return _compiled(expression).search(_code(line))

    return lambda _, change: _gained(find, change.removed, change.added)


def _introduces(topic: str, *shapes: str) -> Matcher:
    """A matcher for corrections that bring a feature in.

    Code that spoke of the `topic` had it already, and a test only exercises it.
    """
    adds = _adds(*shapes)

    def lines_in(path: str, change: Correction) -> list[str]:
        lines = [line for line in adds(path, change) if not _compiled(_ONLY_NAMES).match(line)]
        if not lines or is_test_file(path):
            return []
        had_it = any(_compiled(f"(?i){topic}").search(_code(line)) for line in change.removed)
        return [] if had_it else lines

    return lines_in


def _adds_validation(path: str, change: Correction) -> list[str]:
    """The lines that add a check of input.

    A check that replaces another is not new, and a handler only passes an error on.
    """
    handler = (
        i for i, line in enumerate(change.added) if re.match(r"[\s}]*(except|catch)\b", line)
    )
    checks = change._replace(added=change.added[: next(handler, None)])
    guarded = any(_compiled(r"\b(if|elif|else|unless)\b").search(_code(x)) for x in checks.added)
    had_one = r"\b(assert|raise|throw)\b|\bnot isinstance\(|validat"
    shapes = (*_CHECKS, *_REFUSALS) if guarded else _CHECKS
    return _introduces(had_one, *shapes)(path, checks)


def _adds_types(path: str, change: Correction) -> list[str]:
    """The lines that gained type annotations.

    A line must be there before and after, the same but for its annotations.
    """

    def bare(lines: list[str]) -> str:
        text = "".join(_compiled(_ANNOTATION).sub("", _code(line)) for line in lines)
        return "".join(text.split()).replace(",)", ")")

    if is_prose_file(path) and not any("(" in line for line in change.added):
        return []
    typed = _adds(*_TYPED_LINES)(path, change)
    before = bare(change.removed)
    # One that had its annotation was only wrapped, or given another type.
    had = bare([line for line in change.removed if _compiled(_ANNOTATION).search(_code(line))])
    cores = {line: bare([line]) for line in typed}
    annotated = [
        line for line, core in cores.items() if len(core) > 2 and core in before and core not in had
    ]
    return annotated or _adds(*_TYPE_DEFINITIONS)(path, change)


def _removes_comments(path: str, change: Correction) -> list[str]:
    """The lines that lost a comment.

    A comment that goes with its code, or is reworded, was not removed for being one.
    """
    old, new = ([split_comment(line) for line in lines] for lines in change)
    surviving = {code for code, _ in new}
    if is_prose_file(path) or surviving - {""} != {code for code, _ in old} - {""}:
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
_ONLY_NAMES = r"\s*(class |from |import |:\w+ |>>> |except\b|(async )?def \w*(?i:pagina|retry))"
_REFUSALS = (
    r"\braise (\w+\.)?(ValueError|TypeError|ValidationError)\b",
    r"\bthrow new (TypeError|RangeError|ValidationError|IllegalArgumentException)\b",
)
_CHECKS = (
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
        _introduces(
            r"paginat|page_?(size|token)|per_?page|cursor|offset",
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
        _introduces(
            r"rate_?limit|throttl|limiter",
            r"^(?!\s*def ).*(?<!is_)(?i:rate_?limit(er)?|throttler?)\(",
            r"@\w*(?i:rate_?limit|throttl)|\bthrottle_classes\b",
            r"((?<![A-Za-z])l|L)imiter\.(?i:limit|acquire|wait|allow|consume|hit|check|init_app)",
            r"\buse\(.*(\bl|L)imiter|\brate\.NewLimiter\(",
        ),
    ),
    NamedPattern(
        "add_error_handling",
        "Handle the errors of every call that can fail (I/O, network, parsing): catch the "
        "specific error, and report it with its cause.",
        _adds(
            r"^\s*except\b(?! (ImportError|ModuleNotFoundError|Stop\w*Iteration))[\w\s.,()*]*:",
            r"^\s*rescue\b( [A-Z=]|$)",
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
            r"\b[gG]etLogger\(|\bget_logger\(|\b(debug|info|warn|error)!\(",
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
        _introduces(
            r"auth(?!or\b)|perm(s|ission|\b)|login|is_?admin|\b40[13]\b",
            r"@\w*(login|auth|jwt|permission|role|token)\w*_required|@(requires?_auth|PreAuthorize)",
            r"(?<!def )\b(requires?|check|ensure|verify)_?"
            r"(?i:auth(enticat(ed|ion)|ori[sz](ed|ation))?|permissions?|login|admin)[(,)]",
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
        _introduces(
            r"cache|memo",
            r"@(\w+\.)?(lru_cache|cache|cached|cached_property|cache_page|memoize|Cacheable)\b",
            r"[cC]ache\.(get|set|put|fetch|get_or_set)\(|^[^:]*[cC]ache\[[^]]+\] = |\.setex\(",
            r"\b(useMemo|memoize|TTLCache|LRUCache)\(",
        ),
    ),
    NamedPattern(
        "add_retry_logic",
        "Retry calls that can fail for a moment, a bounded number of times with exponential "
        "backoff, and only where repeating them is safe.",
        _introduces(
            r"retr(y|ies)|attempt|backoff",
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
