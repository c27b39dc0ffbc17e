"""Keeping an agent's plain shell commands away from holdouts.

It knows the programs that print or write files, and leaves all others alone. The hook's command in
hooks.json passes on only lines that could concern it, so a new kind of case may need a word there.
"""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitork.skills.layout import EVALS, HOLDOUT, SEAL
from gitork.usage.checkout import find_checkout
from gitork.usage.guard import HELD_FILES, attached_by, denial, reason_to_refuse
from gitork.usage.shell_line import UNKNOWN, Command, Script, Word, parse

_PRINTING = {
    *("awk", "base64", "bat", "cat", "column", "comm", "cp", "cut", "diff", "fold", "head"),
    *("hexdump", "jq", "less", "more", "nl", "od", "paste", "rev", "sed", "shuf", "sort"),
    *("strings", "tac", "tail", "uniq", "xxd", "yq"),
}
_BEFORE_A_COMMAND = re.compile(
    r"[!{]|if|then|elif|else|while|until|do|command|env|exec|export|nice|sudo|time|timeout|-.*|\d.*"
)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_BY_ENDING = re.compile(r"\*\.\w+")
_MOST_SPELLINGS = 1000
_GIT_PRINTING = ("blame", "cat-file", "diff", "log", "show")
_GIT_WITHOUT_TEXT = ("--name-", "--numstat", "--quiet", "--shortstat", "--stat")
_LONG_WITH_VALUE = ("--exclude", "--exclude-dir", "--include", "--glob", "--iglob", "--type")
_LONG_WITHOUT_TEXT = ("--count", "--files", "--name-only", "--quiet")

_NARROWED = "gitork left {} out of this search, so that skills' holdouts stay unseen."
_TOO_WIDE = "This search would read a skill's holdout. Search other folders, or use the Grep tool."


class _Searcher(NamedTuple):
    """A program that searches folders: its short options, and how to make it leave things out."""

    with_value: str
    without_text: str  # with these it prints no line of a file
    without_file: str  # has `{}` for the name of a file in `evals/`
    without_evals: str


_GREP = _Searcher("ABCDdefm", "Lclq", "--exclude={}", f"--exclude-dir={EVALS}")
_RG = _Searcher("ABCEMTdefgjmrt", "clq", f"'--glob=!**/{EVALS}/{{}}'", f"'--glob=!**/{EVALS}/**'")
_GIT_GREP = _Searcher(
    "ABCefm", "Lclq", f"':(top,exclude,glob)**/{EVALS}/{{}}'", f"':(top,exclude,glob)**/{EVALS}/**'"
)
_SEARCHERS = {"grep": _GREP, "egrep": _GREP, "fgrep": _GREP, "rg": _RG}


class _Refused(Exception):
    """The line must not run. The argument says why."""


def ruling(arguments: dict[str, object], cwd: str) -> dict[str, object] | None:
    """Refuses a line that names a holdout to print or write it, and narrows a search over one."""
    line, shell = str(arguments.get("command") or ""), _Shell(cwd, {}, [])
    try:
        shell.run(parse(line))
    except _Refused as refused:
        return denial(str(refused))
    if not shell.additions:
        return None
    for addition in sorted(shell.additions, reverse=True):
        line = f"{line[: addition.position]} {addition.text}{line[addition.position :]}"
    left_out = " and ".join(sorted({addition.left_out for addition in shell.additions}))
    notice = _NARROWED.format(left_out)
    return {"updatedInput": {**arguments, "command": line}, "additionalContext": notice}


class _Addition(NamedTuple):
    """Words to put into the line, which narrow a search."""

    position: int
    text: str
    left_out: str


class _Shell:
    """Follows a script's folder and variables, and looks at what each command would touch."""

    def __init__(self, cwd: str, variables: dict[str, list[str]], additions: list[_Addition]):
        self._cwd, self._variables, self.additions = cwd, dict(variables), additions

    def run(self, script: Script) -> None:
        for step in script:
            if isinstance(step, Command):
                self._look_at(step)
            else:
                _Shell(self._cwd, self._variables, self.additions).run(step)

    def _look_at(self, command: Command) -> None:
        self._require_allowed(command.inputs)
        self._require_allowed(command.outputs, is_written=True)
        if not (words := self._from_the_program_on(command.words)):
            return
        program, arguments = os.path.basename(words[0].text), words[1:]
        operands = [word for word in arguments if not word.text.startswith("-")]
        options = [word.text for word in arguments if word.text.startswith("-")]
        if program in ("cd", "pushd") and operands:
            self._cwd = os.path.join(self._cwd, self._spellings(operands[0])[0])
        elif program == "for" and operands:
            values = [text for word in operands[2:] for text in self._spellings(word)]
            self._variables[operands[0].text] = values or [UNKNOWN]
        elif program in ("bash", "sh", "zsh") and operands and any("c" in each for each in options):
            inner = _Shell(self._cwd, self._variables, [])
            inner.run(parse(operands[0].text))
            if inner.additions:  # which cannot be put inside its quotes
                raise _Refused(_TOO_WIDE)
        elif program in _SEARCHERS:
            has_input = command.is_piped_to or bool(command.inputs)
            self._search(_SEARCHERS[program], words, has_input=has_input)
        elif program in ("find", "xargs"):
            self._search_of_listed_files(words)
        elif program == "git":
            self._git(arguments)
        elif program == "tee":
            self._require_allowed(operands, is_written=True)
        elif program in _PRINTING:
            self._require_allowed(operands)
            if program == "sed" and any(each.startswith(("-i", "--in-place")) for each in options):
                self._require_allowed(operands[1:], is_written=True)

    def _from_the_program_on(self, words: list[Word]) -> list[Word]:
        for position, word in enumerate(words):
            if assignment := _ASSIGNMENT.fullmatch(word.text):
                self._variables[assignment[1]] = self._spellings(word._replace(text=assignment[2]))
            elif not _BEFORE_A_COMMAND.fullmatch(word.text):
                return words[position:]
        return []

    def _git(self, words: list[Word]) -> None:
        shell = _Shell(self._cwd, self._variables, self.additions)
        while len(words) > 1 and words[0].text.startswith("-"):
            if words[0].text == "-C":
                shell._cwd = os.path.join(shell._cwd, self._spellings(words[1])[0])
            words = words[2:] if words[0].text in ("-C", "-c") else words[1:]
        name, *texts = [word.text for word in words] or [""]
        if name == "grep":
            shell._search(_GIT_GREP, words)
        if name not in _GIT_PRINTING or any(text.startswith(_GIT_WITHOUT_TEXT) for text in texts):
            return
        if name == "log" and not any(text.startswith(("-p", "--patch", "-L")) for text in texts):
            return
        for word in words[1:]:
            if not word.text.startswith(("-", ":!", ":^", ":(")):
                path = word._replace(text=word.text.rpartition(":")[2])  # as in HEAD:path
                shell._require_allowed([path], must_exist=False)

    def _search_of_listed_files(self, words: list[Word]) -> None:
        """`find -exec grep` and `xargs grep`, whose files could be any."""
        texts = [word.text for word in words]
        if "grep" in texts and texts[texts.index("grep") - 1] not in ("-name", "-iname"):
            start = texts.index("grep")
            ends = (at for at in range(start, len(texts)) if texts[at] in ("{}", ";", "+"))
            self._search(_GREP, words[start : next(ends, None)], is_fed=True)

    def _search(
        self,
        searcher: _Searcher,
        words: list[Word],
        *,
        is_fed: bool = False,
        has_input: bool = False,
    ) -> None:
        """One that `is_fed` gets its files from another program. `has_input` is about stdin."""
        letters, long_options, operands = _read_options(words[1:], searcher.with_value)
        has_no_text = any(each.startswith(_LONG_WITHOUT_TEXT) for each in long_options)
        if has_no_text or set(letters) & set(searcher.without_text):
            return
        if not (set(letters) & set("ef") or any(o.startswith("--regexp=") for o in long_options)):
            operands = operands[1:]  # the first is the pattern
        self._require_allowed(operands)
        is_recursive = set(letters) & set("rRd") or any("recurs" in each for each in long_options)
        if searcher is _GREP and not (is_recursive or is_fed):
            return
        if searcher is _RG and has_input and not operands:
            return
        places = [place for word in operands for place in self._places(word)]
        if any(UNKNOWN in place for place in places) or not any(map(os.path.exists, places)):
            places.append(self._cwd)
        folders = [os.path.realpath(place) for place in places if os.path.isdir(place)]
        if not (held := _included(list(_held_out_below(folders)), long_options)):
            return
        files = [file for file in HELD_FILES if any(place.endswith(file) for place in held)]
        additions = [searcher.without_file.format(os.path.basename(file)) for file in files]
        left_out = " and ".join(f"every {file}" for file in files)
        if attached := [place for place in held if not place.endswith(HELD_FILES)]:
            if any(_is_in_evals(folder, place) for folder in folders for place in attached):
                raise _Refused(_TOO_WIDE)
            additions.append(searcher.without_evals)
            left_out = f"the folders named {EVALS}"
        # Last of the options, since grep's first --include or --exclude sets its default.
        texts = [word.text for word in words]
        last = texts.index("--") - 1 if "--" in texts and searcher is not _GIT_GREP else -1
        self.additions.append(_Addition(words[last].end, " ".join(additions), left_out))

    def _require_allowed(
        self, words: list[Word], *, is_written: bool = False, must_exist: bool = True
    ) -> None:
        for place in (place for word in words for place in self._places(word)):
            if is_written or not must_exist or os.path.isfile(place):
                shown = os.path.relpath(place, self._cwd)
                if reason := reason_to_refuse(place, shown, is_written=is_written):
                    raise _Refused(reason)

    def _places(self, word: Word) -> list[str]:
        return [os.path.join(self._cwd, text) for text in self._spellings(word) if "\0" not in text]

    def _spellings(self, word: Word) -> list[str]:
        """What the word stands for, once variables, braces and wildcards are filled in."""
        texts = [word.text]
        for found in _VARIABLE.finditer(word.text):
            name = found[1] or found[2]
            usual = self._cwd if name == "PWD" else os.environ.get(name, found[0])
            values = self._variables.get(name, [usual])
            texts = [text.replace(found[0], value, 1) for text in texts for value in values]
            del texts[_MOST_SPELLINGS:]
        texts = list(map(os.path.expanduser, texts))
        if not word.is_pattern:
            return texts
        for found in _BRACES.finditer(word.text):
            texts = [
                text.replace(found[0], one, 1) for text in texts for one in found[1].split(",")
            ]
            del texts[_MOST_SPELLINGS:]
        return [path for text in texts for path in glob.glob(text, root_dir=self._cwd) or [text]]


def _read_options(words: list[Word], with_value: str) -> tuple[str, list[str], list[Word]]:
    """The letters of the short options, the long options, and the operands."""
    letters, long_options, operands = "", [], list[Word]()
    rest = iter(words)
    for word in rest:
        if word.text == "--":
            operands += rest
        elif word.text.startswith("--"):
            long_options.append(word.text)
            if word.text in _LONG_WITH_VALUE:
                next(rest, None)
        elif word.text.startswith("-"):
            for position, letter in enumerate(word.text[1:], 2):
                letters += letter
                if letter in with_value:
                    if position == len(word.text):
                        next(rest, None)
                    break
        else:
            operands.append(word)
    return letters, long_options, operands


def _held_out_below(folders: list[str]) -> Iterator[str]:
    """The holdouts in these folders, and the files under `evals/` that sealed cases attach."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    starts = tuple(os.path.join(folder, "") for folder in folders)
    for checkout in filter(None, set(map(find_checkout, folders))):
        for holdout in checkout.fields(*listing, "--", f":(glob)**/{HOLDOUT}"):
            skill = checkout.file(holdout).removesuffix(HOLDOUT)
            attached = (path for path in attached_by(skill + SEAL) if path.startswith(f"{EVALS}/"))
            places = filter(os.path.exists, (skill + path for path in (*HELD_FILES, *attached)))
            yield from (place for place in places if place.startswith(starts))


def _included(places: list[str], long_options: list[str]) -> list[str]:
    """Those that grep's `--include=*.py` leaves in a search, or all of them if it is in doubt."""
    filters = [each for each in long_options if each.startswith(("--include", "--exclude"))]
    patterns = [each.removeprefix("--include=") for each in filters if "--exclude-dir" not in each]
    if not patterns or not all(map(_BY_ENDING.fullmatch, patterns)):
        return places
    return [place for place in places if place.endswith(tuple(each[1:] for each in patterns))]


def _is_in_evals(folder: str, place: str) -> bool:
    """Whether the search starts at or in the file's `evals/`, which it cannot then leave out."""
    start = os.path.join(folder, "")
    return place.startswith(start) and EVALS not in place.removeprefix(start).split("/")
