"""The part of a user's own Codex configuration that says which model is called, and how.

Calls do not load `config.toml`, which would bring MCP servers, instructions and trusted folders.
So this part is handed on: as flags, and its secrets in the environment, which `ps` does not show.
"""

import json
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitork.backends.agent_program import SECRET_NAME, own_folder
from gitork.backends.endpoints import base_url
from gitork.errors import FileError, OrkError
from gitork.text import decode

KEY_VARIABLE = "CODEX_API_KEY"
SECRET_PREFIX = "ORK_CODEX_SECRET_"

_CHANGE_ANSWERS = (
    "model",
    "model_reasoning_effort",
    "model_verbosity",
    "model_context_window",
    "model_provider",
    "openai_base_url",
    "chatgpt_base_url",
)
_OTHER_KEYS = (
    "cli_auth_credentials_store",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "service_tier",
)
_BUILT_IN = "openai"
_WITH_USER = re.compile(r"\s*\w+://[^/?#]*@")
_SECRET_SHOWS = "holds a secret, which would show on a command line"


@dataclass(frozen=True)
class UserConfig:
    """What calls take from the user's `config.toml`, or from OPENAI_BASE_URL."""

    choices: dict[str, Any]
    provider: dict[str, Any]  # the chosen one's table, without its secrets
    secrets: dict[str, str]  # by the variable that carries each

    @classmethod
    def read(cls, model: str) -> "UserConfig":
        """A `model` that is named takes the place of the user's usual one."""
        path = codex_home() / "config.toml"
        config = _read_table(path)
        choices = {key: config[key] for key in (*_CHANGE_ANSWERS, *_OTHER_KEYS) if key in config}
        if model:
            choices["model"] = model
        name = choices.get("model_provider", _BUILT_IN)
        try:
            provider = dict(config.get("model_providers", {}).get(name, {}))
            secrets = _take_secrets(provider)
            _require_no_secret_left(path, choices, provider)
        except (AttributeError, TypeError, ValueError):
            problem = "its model_provider is not in the shape that Codex reads"
            raise FileError(str(path), None, problem, "run `codex` to see what is wrong") from None
        names_a_server = name != _BUILT_IN or "openai_base_url" in choices
        if not names_a_server and (url := base_url("OPENAI_BASE_URL")):
            if _holds_a_secret(url):
                problem = f"OPENAI_BASE_URL {_SECRET_SHOWS}"
                raise OrkError(problem, f"take it out, and export it as {KEY_VARIABLE}")
            return cls(choices | {"model_provider": "ork"}, _provider_at(url), {})
        return cls(choices, provider, secrets)

    @property
    def model(self) -> str:
        return str(self.choices.get("model", ""))

    @property
    def provider_name(self) -> str:
        return str(self.choices.get("model_provider", _BUILT_IN))

    @property
    def url(self) -> str:
        return str(self.provider.get("base_url") or self.choices.get("openai_base_url", ""))

    @property
    def uses_openai_sign_in(self) -> bool:
        return self.provider_name == _BUILT_IN or bool(self.provider.get("requires_openai_auth"))

    @property
    def flags(self) -> list[str]:
        settings = dict(self.choices)
        if self.provider:
            settings["model_providers"] = {self.provider_name: self.provider}
        return config_flags(settings)

    @property
    def changes_answers(self) -> list[object]:
        return [self.url, *(str(self.choices.get(key)) for key in _CHANGE_ANSWERS)]


def codex_home() -> Path:
    return own_folder("CODEX_HOME", ".codex")


def config_flags(settings: dict[str, Any]) -> list[str]:
    return [f"--config={key}={_toml(value)}" for key, value in settings.items()]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)


def _read_table(path: Path) -> dict[str, Any]:
    """A file that cannot be read is an error, since without it calls would take another route."""
    try:
        return tomllib.loads(decode(path.read_bytes(), str(path)))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise FileError(str(path), None, str(error.strerror), "make it readable") from None
    except tomllib.TOMLDecodeError as error:
        raise FileError(str(path), None, f"this is not TOML: {error}", "correct it") from None


def _provider_at(url: str) -> dict[str, Any]:
    provider: dict[str, Any] = {"name": "ork", "base_url": url, "wire_api": "responses"}
    provider |= {"request_max_retries": 0, "stream_max_retries": 0}
    if key := next(filter(os.environ.get, (KEY_VARIABLE, "OPENAI_API_KEY")), None):
        provider["env_key"] = key
    return provider


def _take_secrets(provider: dict[str, Any]) -> dict[str, str]:
    """Changes the table to read its token and its headers from variables, and gives those."""
    secrets: dict[str, str] = {}

    def variable_with(secret: object) -> str:
        secrets[name := f"{SECRET_PREFIX}{len(secrets)}"] = str(secret)
        return name

    if token := provider.pop("experimental_bearer_token", None):
        provider.setdefault("env_key", variable_with(token))
    if headers := provider.pop("http_headers", None):
        moved = {header: variable_with(value) for header, value in headers.items()}
        provider["env_http_headers"] = moved | provider.get("env_http_headers", {})
    if "auth" in provider:  # a command, for which no file of a case may stand in
        provider["auth"] = {"cwd": str(Path.home())} | provider["auth"]
    return secrets


def _require_no_secret_left(path: Path, choices: dict[str, Any], provider: dict[str, Any]) -> None:
    urls = [value for key, value in (choices | provider).items() if key.endswith("base_url")]
    parameters = provider.get("query_params", {})
    if any(map(_holds_a_secret, urls)) or any(map(SECRET_NAME.search, parameters)):
        problem = f"the provider's address {_SECRET_SHOWS}"
        raise FileError(str(path), None, problem, "send it through env_key or http_headers")


def _holds_a_secret(url: str) -> bool:
    return bool(_WITH_USER.match(url) or SECRET_NAME.search(url.partition("?")[2]))
