"""Counting uses, and knowing which one an agent is working under."""

import time
from typing import NamedTuple

from gitork.skills.layout import Skill
from gitork.usage.contents import content_on_disk
from gitork.usage.outputs import remember_again
from gitork.usage.store import DAY, Store

TYPED = "typed"  # stands for the tool call that a typed `/name` does not have

_LONGEST_TURN = DAY / 4  # a session that was killed never says that its turn has ended


class Turn(NamedTuple):
    """One agent's work on one prompt of a session."""

    session: str
    prompt: str
    agent: str  # empty for the main one


def add_use(store: Store, skill: Skill) -> int:
    content = content_on_disk(store, skill)
    insert = "INSERT INTO uses (skill, content, at) VALUES (?, ?, ?)"
    return store.run(insert, skill.name, content, time.time())


def begin_use(store: Store, skill: Skill, turn: Turn, call: str, *, loaded: bool) -> None:
    """Counts a use, unless it was counted already.

    One use is reported before and after it loads, and twice over if hooks are set up twice.
    """
    use = store.value(
        """SELECT use FROM turns CROSS JOIN uses ON id = use
        WHERE session = ? AND prompt = ? AND agent = ? AND call IN (?, ?) AND skill = ?""",
        *turn,
        call,
        TYPED,
        skill.name,
    )
    if use:
        store.run("UPDATE turns SET loaded = loaded OR ? WHERE use = ?", loaded, use)
    else:
        values = (add_use(store, skill), time.time(), *turn, call, loaded)
        store.run("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", *values)


def cancel_use(store: Store, turn: Turn, call: str) -> None:
    """Forgets the use of a skill that failed to load."""
    failed = "SELECT use FROM turns WHERE session = ? AND call = ?"
    for (use,) in store.rows(failed, turn.session, call):
        _forget(store, use)


def active_use(store: Store, turn: Turn) -> int | None:
    """The skill that this agent loaded last in this turn, or else the one that its parent did."""
    use: int | None = store.value(
        """SELECT use FROM turns WHERE session = ?1 AND (?2 IN (prompt, '') OR prompt = '')
        AND agent IN (?3, '') ORDER BY agent = ?3 DESC, use DESC""",
        *turn,
    )
    return use


def finish_turn(store: Store, session: str) -> None:
    """Ends a session's turn.

    The agent has stopped by itself, so all that is on disk now is its own work.
    """
    for use, loaded in store.rows("SELECT use, loaded FROM turns WHERE session = ?", session):
        if loaded or store.value("SELECT 1 FROM outputs WHERE use = ?", use):
            remember_again(store, use)
        else:
            _forget(store, use)  # the user did not let it run
    close_turns(store, session)


def close_turns(store: Store, session: str | None = None) -> None:
    store.run("DELETE FROM turns WHERE session = ? OR at < ?", session, time.time() - _LONGEST_TURN)


def _forget(store: Store, use: int) -> None:
    store.run("DELETE FROM snapshots WHERE output IN (SELECT id FROM outputs WHERE use = ?)", use)
    store.run("DELETE FROM outputs WHERE use = ?", use)
    store.run("DELETE FROM turns WHERE use = ?", use)
    store.run("DELETE FROM uses WHERE id = ?", use)
