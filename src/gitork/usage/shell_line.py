"""Splitting a shell line into its commands, well enough for the plain ones. Nothing is run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

UNKNOWN = "$"  # stands for what a substitution would give

_HERE_DOCUMENT = re.compile(
    r"(?<!<)<<-?[ \t]*['\"\\]?(?P<mark>[A-Za-z_][\w.-]*).*\n(?P<body>(?s:.*?)(^\t*(?P=mark)$|\Z))",
    re.MULTILINE,
)
_QUOTED = r"""'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*+)"|\\(?P<escaped>.)"""
_TOKEN = re.compile(
    r"\\\n|#[^\n]*|(?P<opening>[$<>]?\(|`)|(?P<closing>\))|(?P<redirection>[\d&]?[<>]+[&|-]?)"
    rf"""|(?P<separator>\|\||\|&?\s*|[;&\n])|(?P<word>(?:{_QUOTED}|\$(?!\()|[^\s;&|()<>`'"\\$])++)""",
    re.DOTALL,
)
_SUBSTITUTION = re.compile(r"\\.|(\$\(|`)")


class Word(NamedTuple):
    """One word without its quotes, and where it ends in the line."""

    text: str
    is_pattern: bool  # it has a wildcard or braces outside quotes
    end: int


class Command(NamedTuple):
    """A program with its arguments, and the files that it is redirected from and to."""

    words: list[Word]
    inputs: list[Word]
    outputs: list[Word]
    is_piped_to: bool = False


Script = list["Command | Script"]  # an inner list runs in a subshell


def parse(line: str) -> Script:
    def without_body(found: re.Match[str]) -> str:
        return found[0][: found.start("body") - found.start()].ljust(len(found[0]))

    line = _HERE_DOCUMENT.sub(without_body, line)
    return _script(_TOKEN.finditer(line))[0]


def _script(tokens: Iterator[re.Match[str]], opening: str = "") -> tuple[Script, int]:
    """Reads up to what closes `opening`, and also gives where that ends."""
    script: Script = []
    command, redirection, end = Command([], [], []), "", 0
    for token in tokens:
        end = token.end()
        if (token["closing"] and opening) or token[0] == opening == "`":
            break
        if token["separator"] or token["closing"]:
            script.append(command)
            command = Command([], [], [], token[0].startswith("|") and token[0] != "||")
        elif token["redirection"]:
            redirection = token[0]
        elif token["opening"]:
            inner, end = _script(tokens, token[0])
            script.append(inner)
            if token[0] != "(" and not redirection:
                command.words.append(Word(UNKNOWN, False, end))
            redirection = ""
        elif token["word"]:
            script += _substitutions_in(token)
            if not redirection:
                command.words.append(_word(token))
            elif "<<" not in redirection:
                (command.inputs if "<" in redirection else command.outputs).append(_word(token))
            redirection = ""
    return [*script, command], end


def _substitutions_in(word: re.Match[str]) -> Iterator[Script]:
    """Those inside double quotes."""
    if word[0].startswith("'"):
        return
    position = word.start()
    while found := _SUBSTITUTION.search(word.string, position, word.end()):
        position = found.end()
        if opening := found[1]:
            inner, end = _script(_TOKEN.finditer(word.string, position, word.end()), opening)
            position = max(position, end)
            yield inner


def _word(token: re.Match[str]) -> Word:
    text = re.sub(_QUOTED, lambda part: part[part.lastindex or 0], token[0], flags=re.DOTALL)
    bare = re.sub(_QUOTED, "", token[0], flags=re.DOTALL)
    return Word(text.rstrip("\n"), any(sign in bare for sign in "*?[{"), token.end())
