"""Telling code from the words around it, one line at a time and in any common language."""

import re

_PROSE_FILES = (".adoc", ".markdown", ".md", ".mdx", ".rst", ".txt")
_CODE_FILE = re.compile(
    r"\.(c|cc|cpp|cs|dart|exs?|go|h|hpp|ipynb|java|[cm]?[jt]sx?|kts?|lua|php|pyi?|rb|rs|scala|sql"
    r"|svelte|swift|vue)$"
)
_SHELL_FILE = re.compile(r"\.(ba|z)?sh$")
_SETTINGS_FILE = re.compile(
    r"(\.(cfg|conf|env|envrc|ini|json[5c]?|properties|tf|tfvars|toml|ya?ml)|dockerfile|makefile)$"
)
_TEST_FILE = re.compile(r"(^|/)((__)?tests?(__)?/|test_|conftest\.)|[._](test|spec)\.\w+$")
_STRING_OR_COMMENT = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\])*"|(?<!\w\w)'(?:\\.|[^'\\])*'|`[^`]*`)"""
    r"|(?P<comment>(?<!\S)(?:#(?![\w!\[{])|//|/\*|<!--|--\s).*|^(?:\t|  )* \*(?:\s|/|$).*)"
)
_DIRECTIVE = re.compile(r"(?i:noqa)|type:|pragma|pylint|pyright|eslint|@ts-|nolint|coding[:=]|fmt:")
# Four plain words in a row, or a full stop, make a sentence, unless it starts as code does.
_SENTENCE = re.compile(r"(?:\b[A-Za-z][a-z']*(?:\(\))?,? +){3}[a-z]+\b| [a-z]+\.$")
_KEYWORD_START = re.compile(
    r"\s*(?:(?:if|elif|for|while|return|assert|raise|from|with|async|await|yield|export|public"
    r"|private|protected|static|throw)\b|[\w.\[\], ]+ [+:]?= )"
)


def is_prose_file(path: str) -> bool:
    return path.lower().endswith(_PROSE_FILES)


def is_code_file(path: str) -> bool:
    return _CODE_FILE.search(path.lower()) is not None


def is_shell_file(path: str) -> bool:
    return _SHELL_FILE.search(path.lower()) is not None


def is_settings_file(path: str) -> bool:
    """Whether its lines give values to keys. A shell script's bare words are values too."""
    return is_shell_file(path) or _SETTINGS_FILE.search(path.lower()) is not None


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def code_of(line: str) -> str:
    """The line without its comment, and with its strings emptied of sentences."""

    def kept(match: re.Match[str]) -> str:
        text = match["string"] or ""
        return text if " " not in text else text[0] * 2

    code = _STRING_OR_COMMENT.sub(kept, line).rstrip()
    return "" if is_sentence(code) else code


def is_sentence(text: str) -> bool:
    return _SENTENCE.search(text) is not None and not _KEYWORD_START.match(text)


def split_comment(line: str) -> tuple[str, str]:
    """The line up to its comment, and the comment. A directive to a tool is no comment."""
    for match in _STRING_OR_COMMENT.finditer(line):
        if match["comment"] and not _DIRECTIVE.search(match["comment"]):
            return line[: match.start()].strip(), match["comment"]
    return line.strip(), ""
