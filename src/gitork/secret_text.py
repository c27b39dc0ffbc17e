"""Noticing a secret in a line that someone typed, before it is stored for good.

It errs towards letting prose through: commit ids, checksums and plain URLs are no secrets.
"""

import re
from itertools import pairwise

from gitork.errors import OrkError
from gitork.translation import term, tr

_TOKEN_PREFIXES = (
    r"[sr]k[-_](?:admin|ant|live|or|proj|svcacct|test)[-_]|github_pat_|gl(?:pat|dt|rt)-|xox[a-z]-"
    r"|xapp-|ya29\.|pypi-Ag|dop_v1_|whsec_"
)
_SHORT_TOKEN_PREFIXES = r"sk-|gh[pousr]_|hf_|npm_|gsk_|xai-|pplx-|shpat_|r8_"
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*[\w+/]{16}",
    "an access token": (
        rf"\b(?:{_TOKEN_PREFIXES})(?=[\w-]*[\dA-Z])[\w-]{{8}}"
        rf"|\b(?:{_SHORT_TOKEN_PREFIXES})(?=[a-z]*[\dA-Z])[A-Za-z\d]{{16}}"
        r"|\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{20}|\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\."
        r"|\b(?:Bearer |Authorization: ?\w+ )(?=[\w.+/-]*[\d=])[\w.+/=-]{12}"
    ),
    "a webhook's address": r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/[\w/-]{24}",
}
_SECRET_NAME = (
    r"(?i:secret|passw(?:or)?d|passphrase|_pass|_pwd|token|credentials?"
    r"|(?:api|access|private|secret)[-_ ]?key)|_KEY|\bPASS"
)
_VALUE = r"""["'`]?(?P<value>[!#-&(-_a-~]+)"""  # ASCII, up to a space or a quote
# In code any word after the sign is a value. In prose only one that does not read as a word is.
_IN_CODE = (
    rf"(?:{_SECRET_NAME}|[?&](?:key|sig|(?i:x-amz-signature)))={_VALUE}",
    r"://[^\s/:@]*:(?P<value>[^\s/@]+)@",
)
_IN_PROSE = (
    rf"""(?:{_SECRET_NAME})["']?\s*[:=]\s*{_VALUE}""",
    rf"(?i:passw(?:or)?d|passphrase) (?:is |was )?{_VALUE}",
    rf"パスワード\s*[はを:：]?\s*{_VALUE}",
)
_NO_SECRET = (
    r"(?:\$[{(]|\{\{).*|\$(?:[A-Z_][A-Z_\d]*|[a-z_]+)(?:[/:].*)?|%\w+%|[<{\[(][A-Za-z_.-]+[>}\]]?|\*+"
    r"|[A-Z]+(?:_[A-Z\d]+)+|[A-Za-z_.]+[(\[][A-Za-z_.]*\]?|https?://.*|v?[\d.,/%-]+[kKM]?"
    r"|(?i:x+|pass(?:word)?|secret|token|(?:your|my)[-_].*|redacted|example|required|optional"
    r"|(?:base|sha|argon|pbkdf|oauth|utf|cl|o)-?\d+[a-z_]*)"
)
_SHORTEST_VALUE = 6
_LONG_RUN = r"[A-Za-z\d+/]{32,}"
_URL_OR_CHECKSUM = r"\w+://\S+|(?i:sha\d+|h1)[-:=]\S+"
_LEAST_RANDOM_CHANGES = 0.45  # of kind between neighbours: about 0.6 at random, 0.3 in camelCase


def require_no_secret(reason: str, what: str | None = None) -> None:
    """Refuses a reason that holds a secret, without repeating it."""
    if kind := secret_in(reason):
        raise OrkError(
            tr(
                "{what} seems to hold {kind}, and reasons are kept and shared for good",
                what=what or tr("the reason"),
                kind=term("secrets", kind),
            ),
            tr("word it without that value"),
        )


def secret_in(text: str) -> str | None:
    """What kind of secret the text holds, in words, if it holds one."""
    for kind, shape in _SHAPES.items():
        if re.search(shape, text, re.ASCII):
            return kind
    if _values(_IN_CODE, text) or not all(map(_reads_as_words, _values(_IN_PROSE, text))):
        return "a password or a key"
    if any(map(_is_random, re.findall(_LONG_RUN, re.sub(_URL_OR_CHECKSUM, " ", text), re.ASCII))):
        return "a random key"
    return None


def _values(patterns: tuple[str, ...], text: str) -> list[str]:
    """The values that follow a secret's name, less placeholders, variables and numbers."""
    found = (match["value"] for pattern in patterns for match in re.finditer(pattern, text))
    values = (value.rstrip(".,;:?)") for value in found)
    return [v for v in values if len(v) >= _SHORTEST_VALUE and not re.fullmatch(_NO_SECRET, v)]


def _reads_as_words(value: str) -> bool:
    return re.fullmatch(r"(?:\d{1,4}-)?[A-Za-z_./-]+!?", value) is not None


def _is_random(run: str) -> bool:
    kinds = [(each.isupper(), each.islower()) for each in run if each.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    return len(set(kinds)) == 3 and changes >= _LEAST_RANDOM_CHANGES * len(run)
