"""The part of a user's own Claude Code settings that says which model is called, and how.

Calls load no settings file, since that would bring hooks, permissions and plugins. So this part is
handed on. What may hold a secret travels in the environment: `--settings` shows in `ps`, and Claude
Code copies it to a temporary file.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitork.backends.agent_program import SECRET_NAME, own_folder
from gitork.errors import FileError, OrkError
from gitork.text import decode

MODEL_KEYS = (
    "model",
    "modelOverrides",
    "modelSettings",
    "availableModels",
    "enforceAvailableModels",
    "effortLevel",
    "maxEffortLevel",
    "alwaysThinkingEnabled",
)
_SIGN_IN_KEYS = ("forceLoginMethod", "forceLoginOrgUUID")
_HELPER_KEYS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "customHeadersHelper",
    "proxyAuthHelper",
)
_FOLDER_VARIABLE = "CLAUDE_CONFIG_DIR"
_HOST_CHOOSES = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"  # set by an app that embeds Claude Code
_PROVIDER_VARIABLE = re.compile(r"ANTHROPIC_\w+|CLAUDE_CODE_(USE_\w+|OAUTH_TOKEN)")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class UserSettings:
    """What calls take from the user's `settings.json`."""

    path: Path
    choices: dict[str, Any]  # of a model and a way to sign in; none is a secret
    helpers: dict[str, str]  # shell commands that fetch credentials
    env: dict[str, str]
    global_env: dict[str, str]  # from .claude.json, which Claude Code always reads

    @classmethod
    def read(cls) -> "UserSettings":
        folder = own_folder(_FOLDER_VARIABLE, ".claude")
        path = folder / "settings.json"
        settings = _read_object(path)
        env, global_env = _variables(settings), {}
        if os.environ.get(_HOST_CHOOSES):
            env = {name: env[name] for name in env if not _PROVIDER_VARIABLE.fullmatch(name)}
        global_file = (folder if os.environ.get(_FOLDER_VARIABLE) else Path.home()) / ".claude.json"
        with suppress(OSError, ValueError):
            global_env = _variables(json.loads(global_file.read_bytes()))
        if clash := next(
            (name for name in env if global_env.get(name, env[name]) != env[name]), ""
        ):
            problem = f"{path} and {global_file} give {clash} different values"
            raise OrkError(problem, f"remove it from {global_file}")
        choices = {key: settings[key] for key in (*MODEL_KEYS, *_SIGN_IN_KEYS) if key in settings}
        helpers = {key: str(settings[key]) for key in _HELPER_KEYS if settings.get(key)}
        return cls(path, choices, helpers, env, global_env)

    @property
    def public(self) -> dict[str, Any]:
        """For `--settings`. A helper starts at home, where no case's file can stand in for it."""
        helpers = {key: _stand_in_for(key) for key in self.helpers}
        return self.choices | helpers

    @property
    def variables(self) -> dict[str, str]:
        return self.env | {_variable_for(key): command for key, command in self.helpers.items()}

    @property
    def private_names(self) -> list[str]:
        """The variables that a run's shell does not get. One such as PATH is needed, and stays."""
        return [
            name for name in self.variables if name not in os.environ or SECRET_NAME.search(name)
        ]


def _variable_for(helper: str) -> str:
    return f"ORK_{helper.upper()}"


def _stand_in_for(helper: str) -> str:
    return f'cd && eval "${_variable_for(helper)}"'


def with_helpers_named(message: str) -> str:
    """Claude Code may tell the user to run a helper, and it knows only our stand-in for it."""
    for helper in _HELPER_KEYS:
        message = message.replace(f"`{_stand_in_for(helper)}`", f"your {helper} command")
    return message


def _read_object(path: Path) -> dict[str, Any]:
    """A file that cannot be read is an error, since without it calls would take another route."""
    try:
        settings = json.loads(decode(path.read_bytes(), str(path)).rstrip() or "{}")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise FileError(str(path), None, str(error.strerror), "make it readable") from None
    except json.JSONDecodeError as error:
        problem = f"this is not JSON ({error.msg})"
        raise FileError(str(path), error.lineno, problem, "correct it") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("env", {}), dict):
        raise FileError(str(path), None, 'this file, and its "env", should be JSON objects')
    return settings


def _variables(settings: Any) -> dict[str, str]:
    """Claude Code takes numbers and booleans too, as JSON writes them."""
    env = settings.get("env") if isinstance(settings, dict) else None
    return {
        name: value.replace("\0", "") if isinstance(value, str) else json.dumps(value)
        for name, value in (env.items() if isinstance(env, dict) else ())
        if _VARIABLE_NAME.fullmatch(name)
    }
