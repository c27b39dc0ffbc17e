"""Messages in the user's language.

The English text stands in the source, as in `tr("{path} is empty", path=path)`, and is the key to
its translation in `locale/ja.toml`. Only what runs inside `speaking` is translated, so a message
that the gate's commands share with the protocols' stays English among the gate's own.

Hooks import this, so it loads nothing slow until there is something to say in Japanese.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Literal, TypeVar

Language = Literal["en", "ja"]
Value = TypeVar("Value")

LANGUAGE_SETTING = "ork.lang"
_LANGUAGES: dict[str, Language] = {"": "en", "en": "en", "ja": "ja"}

_spoken: ContextVar[Language] = ContextVar("spoken", default="en")
_setting: ContextVar[Callable[[], Language]] = ContextVar("setting", default=lambda: "en")


def tr(message: str, /, **values: object) -> str:
    """The message in the language now spoken, with its named values filled in."""
    return term("messages", message).format(**values)


def term(table: str, english: str) -> str:
    """A word that is data, such as a tally's label, as that table of the catalogue has it."""
    language = spoken_language()
    return english if language == "en" else catalogue(language)[table].get(english, english)


def with_quote(message: str, quote: str) -> str:
    """The message, then what another program said. That may be English, so it gets its own line."""
    return tr("{message}: {quote}", message=message, quote=quote) if quote else message


@cache
def catalogue(language: Language) -> dict[str, dict[str, str]]:
    import tomllib
    from pathlib import Path

    with (Path(__file__).parent / "locale" / f"{language}.toml").open("rb") as file:
        return tomllib.load(file)


def language_named(setting: str) -> Language | None:
    """The language that a value of `ork.lang` stands for, or None if it is mistyped."""
    return _LANGUAGES.get(setting.lower())


def spoken_language() -> Language:
    return _spoken.get()


def speaking(language: Language) -> AbstractContextManager[None]:
    return _holding(_spoken, language)


def chosen_language() -> Language:
    """The user's `ork.lang`. It is English outside a command, as in the API and the Action."""
    return _setting.get()()


def choosing_with(read_setting: Callable[[], Language]) -> AbstractContextManager[None]:
    """Says how to find the chosen language. That takes git, so it is done only when asked."""
    read_once: Callable[[], Language] = cache(read_setting)
    return _holding(_setting, read_once)


@contextmanager
def _holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
