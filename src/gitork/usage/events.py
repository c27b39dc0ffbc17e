"""What each of Claude Code's events, and a commit, mean for the store."""

import os
from typing import Any

from gitork.usage import uses
from gitork.usage.checkout import Checkout
from gitork.usage.faults import logged
from gitork.usage.guard import WRITING_TOOLS, target
from gitork.usage.locate import locate, locate_file
from gitork.usage.outputs import is_all_output, look_for_corrections, reason_not_to_follow, remember
from gitork.usage.store import Store, has_store, open_store


def collect(checkout: Checkout, event: dict[str, Any], cwd: str) -> None:
    """Notes in the store what one of Claude Code's events says about uses and their output."""
    name, tool = event["hook_event_name"], event.get("tool_name")
    if not (
        has_store(checkout) or tool == "Skill" or name in ("UserPromptExpansion", "SubagentStart")
    ):
        return
    turn = uses.Turn(*(event.get(key) or "" for key in ("session_id", "prompt_id", "agent_id")))
    call = event.get("tool_use_id") or ""
    with open_store(checkout) as store, store.writing():
        if name == "UserPromptExpansion":
            _use(store, event["command_name"], turn, uses.TYPED, loaded=True)
        elif name == "SubagentStart":
            if skill := locate_file(store, "agents", event["agent_type"]):
                uses.begin_use(store, skill, turn, turn.agent, loaded=True)
        elif tool == "Skill" and name in ("PreToolUse", "PostToolUse"):
            # A forked skill writes before its PostToolUse, so a use starts at PreToolUse.
            _use(store, event["tool_input"]["skill"], turn, call, loaded=name == "PostToolUse")
        elif tool == "Skill" and name == "PostToolUseFailure":
            uses.cancel_use(store, turn, call)
        elif tool in WRITING_TOOLS and name == "PostToolUse":
            _write(store, event, turn, cwd)
        elif name in ("Stop", "StopFailure") and not event.get("background_tasks"):
            uses.finish_turn(store, turn.session)
            look_for_corrections(store, reviewed=False)
        elif name == "SessionEnd":
            uses.close_turns(store, turn.session)
        elif name == "UserPromptSubmit" or (
            name == "SessionStart" and event.get("source") != "compact"  # that one is mid-turn
        ):
            uses.close_turns(store, turn.session)
            look_for_corrections(store, reviewed=True)


def collect_at_commit(checkout: Checkout) -> None:
    """Looks for corrections before a commit, and never stands in its way."""
    with logged(checkout, "commit"), open_store(checkout) as store, store.writing():
        uses.close_turns(store)
        look_for_corrections(store, reviewed=True)


def _use(store: Store, command: str, turn: uses.Turn, call: str, *, loaded: bool) -> None:
    if skill := locate(store, command):
        uses.begin_use(store, skill, turn, call, loaded=loaded)


def _write(store: Store, event: dict[str, Any], turn: uses.Turn, cwd: str) -> None:
    """Follows a file that an agent wrote under a skill.

    With no skill at work this is a follow-up, which the next look finds on disk.
    """
    place = os.path.join(cwd, target(event["tool_input"]) or "")
    use, path = uses.active_use(store, turn), store.checkout.relative(place)
    if use and path and not reason_not_to_follow(store, place):
        afresh = event["tool_name"] == "Write" and is_all_output(store, path)
        remember(store, use, path, "" if afresh else _before_edit(event, place))


def _before_edit(event: dict[str, Any], place: str) -> str:
    response, edit = event.get("tool_response") or {}, event["tool_input"]
    before = response.get("originalFile") or response.get("original_file")
    if not before and edit.get("new_string"):  # it is left out for a large file
        with open(place, encoding="utf-8-sig", errors="replace") as file:
            before = file.read().replace(edit["new_string"], edit.get("old_string") or "")
    return (before or "").encode(errors="replace").decode()
