"""Masking credentials in corrected lines, which are shown, sent to a drafter and put in skills."""

import re

MASK = "[secret]"

_NAME = r"(?i:secret|passw(?:or)?d|passphrase|pwd|token|credentials?|(?:api|access|private).?key)"
_NAME += r"(?i:_?key)?"
# What group 1 holds stays, and the rest of a match goes.
_SHAPES = (
    rf"""({_NAME}["']?\]?(?:: ?str)?\s*(?::|:?=|=>)\s*[bfr]?["'])[^"'{{$]{{6,}}(?=["'])""",
    rf"(^\s*(?:export |ENV |- )?[\w.-]*{_NAME}(?:=|: +))(?=.*[\d!@])[^\s\"'(){{$\[]{{6,}}$",
    r"(://[^\s/:@]*:)[^\s/@{$]+(?=@)",
    r"(\b(?:Bearer|Basic) )(?=[\w.+/=-]*[\d=])[\w.+/=-]{8,}",
    r"()\b(?:[sr]k[-_](?:ant|proj|live|test)|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{8,}",
    r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
)
_SECRETS = [re.compile(shape) for shape in _SHAPES]
_LONG_RUN = re.compile(r"[A-Za-z0-9+/=]{20,}")
_LETTER_THEN_DIGIT = re.compile(r"[A-Za-z]\d")
_FEWEST_CHANGES = 3  # from letters to digits, which random text has and names do not


def without_secrets(lines: list[str]) -> list[str]:
    return [_masked(line) for line in lines]


def _masked(line: str) -> str:
    for secret in _SECRETS:
        line = secret.sub(rf"\1{MASK}", line)
    return _LONG_RUN.sub(lambda run: MASK if _is_random(run[0]) else run[0], line)


def _is_random(text: str) -> bool:
    return len(_LETTER_THEN_DIGIT.findall(text)) >= _FEWEST_CHANGES
