"""Asking Claude Code, without a call to a model, where its calls would go."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import AliasPath, BaseModel, Field, ValidationError

from gitork.backends.agent_program import AgentProgram
from gitork.backends.claude_settings import MODEL_KEYS, UserSettings
from gitork.backends.endpoints import host_of
from gitork.backends.process import json_lines
from gitork.backends.protocol import Route
from gitork.errors import FileError, OrkError

_GET_SETTINGS = {
    "type": "control_request",
    "request_id": "1",
    "request": {"subtype": "get_settings"},
}
_CHANGES_ANSWERS = re.compile(
    r"ANTHROPIC_(\w*(URL|MODEL|RESOURCE|CAPABILITIES)|BETAS)|MAX_THINKING_TOKENS"
    r"|CLAUDE_CODE_(USE_\w+|\w+_MODEL|\w*THINKING|EFFORT_LEVEL|MAX_\w+_TOKENS|EXTRA_BODY|SIMPLE)"
)
# With a cloud's credentials, Claude Code starts by trying out each of its models.
NO_CLOUD_CALLS = {
    f"CLAUDE_CODE_SKIP_{cloud}_AUTH": "1"
    for cloud in (
        "ANTHROPIC_AWS",
        "ANTHROPIC_GOOGLE_CLOUD",
        "BEDROCK",
        "FOUNDRY",
        "MANTLE",
        "VERTEX",
    )
}
# Each provider's name, the variable with its address, and the one with its region or resource.
_PROVIDERS = {
    "firstParty": ("", "ANTHROPIC_BASE_URL", ""),
    "anthropicAws": ("Claude Platform on AWS", "ANTHROPIC_AWS_BASE_URL", "AWS_REGION"),
    "bedrock": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL", "AWS_REGION"),
    "foundry": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"),
    "mantle": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "AWS_REGION"),
    "vertex": ("Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL", "CLOUD_ML_REGION"),
}


class _Status(BaseModel):
    """What `claude auth status` prints."""

    is_signed_in: bool = Field(True, alias="loggedIn")
    method: str = Field("", alias="authMethod")
    provider: str = Field("firstParty", alias="apiProvider")
    key_source: str | None = Field(None, alias="apiKeySource")


class _Problem(BaseModel):
    path: str = ""
    message: str = ""


class _InEffect(BaseModel):
    """The answer to `get_settings`. It includes what an administrator has set."""

    settings: dict[str, Any] | None = Field(None, alias="effective")
    model: str | None = Field(None, validation_alias=AliasPath("applied", "model"))
    errors: list[_Problem] = []


class Resolved(NamedTuple):
    """A route, and the settings along it that can change an answer."""

    route: Route
    changes_answers: dict[str, Any]


def require_sign_in(program: AgentProgram, flags: Sequence[str], user: UserSettings) -> _Status:
    """`flags` are those of a real call, so that a key which such a call ignores does not count."""
    printed = program.enquire(*flags, "auth", "status", variables=user.variables)
    try:
        status = _Status.model_validate_json(printed.stdout[printed.stdout.find("{") :])
    except ValidationError:
        status = _Status.model_validate({})
    if not status.is_signed_in:
        fix = "run `claude auth login`, or export ANTHROPIC_API_KEY or your provider's variables"
        if os.environ.get("CLAUDECODE"):
            fix += "; Claude Code keeps CLAUDE_CODE_OAUTH_TOKEN from the commands that it runs"
        raise OrkError("Claude Code is not signed in", fix)
    if printed.returncode != 0:
        raise program.unusable(printed.stderr)
    return status


def resolve(
    program: AgentProgram, flags: Sequence[str], user: UserSettings, status: _Status
) -> Resolved:
    """`flags` name no helper, which Claude Code would run at once."""
    in_effect = _settings_in_effect(program, flags, user)
    settings = user.choices if in_effect.settings is None else in_effect.settings
    variables = {**os.environ, **user.env, **user.global_env, **settings.get("env", {})}
    model = in_effect.model or "Claude Code's default model"
    route = Route(model, _service(status, variables), _access(status, variables))
    chosen = {name: variables[name] for name in filter(_CHANGES_ANSWERS.fullmatch, variables)}
    return Resolved(route, chosen | {key: settings[key] for key in MODEL_KEYS if key in settings})


def _settings_in_effect(
    program: AgentProgram, flags: Sequence[str], user: UserSettings
) -> _InEffect:
    request = json.dumps(_GET_SETTINGS) + "\n"
    printed = program.enquire(
        *flags, "--input-format=stream-json", stdin=request, variables=user.env | NO_CLOUD_CALLS
    )
    responses = (
        e for e in json_lines(printed.stdout.encode()) if e.get("type") == "control_response"
    )
    try:
        found = _InEffect.model_validate(next(responses)["response"]["response"])
    except (StopIteration, LookupError, TypeError, ValidationError):
        return _InEffect.model_validate({})
    # One bad value makes it drop all of `--settings`, with the switches that isolate a run.
    if found.settings is not None and "disableBundledSkills" not in found.settings:
        why = "; ".join(f"{each.path}: {each.message}" for each in found.errors)
        raise FileError(str(user.path), None, f"Claude Code refuses a value ({why})", "correct it")
    return found


def _service(status: _Status, variables: Mapping[str, str]) -> str:
    unknown = (status.provider, "ANTHROPIC_BASE_URL", "")
    name, address, place = _PROVIDERS.get(status.provider, unknown)
    host = host_of(variables.get(address, ""))
    if not name:
        return host or "api.anthropic.com"
    where = host or variables.get(place)
    return f"{name} ({where})" if where else name


def _access(status: _Status, variables: Mapping[str, str]) -> str:
    if status.method == "third_party":
        return "billed to your account there"
    if variables.get("ANTHROPIC_AUTH_TOKEN"):
        return "billed to the token in ANTHROPIC_AUTH_TOKEN"
    if status.key_source:
        return f"billed to the key from {status.key_source}, not to a subscription"
    if status.method in ("claude.ai", "oauth_token"):
        return "on your Claude subscription"
    return "signed in as Claude Code is"
