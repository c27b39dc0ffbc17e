"""What a job is given: the Action's inputs, and the event that started it."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from gitork.action.forge import Label, PullRequest, User
from gitork.errors import OrkError


class MergeGroup(BaseModel):
    """One entry of a merge queue."""

    head_sha: str
    head_ref: str
    base_sha: str
    base_ref: str


class Event(BaseModel):
    action: str = ""
    pull_request: PullRequest | None = None
    label: Label | None = None
    sender: User | None = None
    merge_group: MergeGroup | None = None


class Inputs(BaseModel):
    """The variables that the forge and `action.yml` set."""

    model_config = ConfigDict(hide_input_in_errors=True)  # the token and the key are among them

    event_name: str = Field(alias="GITHUB_EVENT_NAME")
    event_path: Path = Field(alias="GITHUB_EVENT_PATH")
    ref_name: str = Field(alias="GITHUB_REF_NAME")
    server_url: str = Field(alias="GITHUB_SERVER_URL")
    api_url: str = Field(alias="GITHUB_API_URL")
    repository: str = Field(alias="GITHUB_REPOSITORY")
    run_id: str = Field(alias="GITHUB_RUN_ID")
    summary: Path = Field(alias="GITHUB_STEP_SUMMARY")
    token: str = Field(alias="ORK_TOKEN", repr=False)
    runner: str = Field(alias="ORK_RUNNER")
    judge: str = Field(alias="ORK_JUDGE")
    max_calls: str = Field(alias="ORK_MAX_CALLS")
    max_cost: str = Field(alias="ORK_MAX_COST")
    improve: str = Field(alias="ORK_IMPROVE")
    settings: str = Field(alias="ORK_SETTINGS")

    @property
    def event(self) -> Event:
        return Event.model_validate_json(self.event_path.read_bytes())

    @property
    def repository_url(self) -> str:
        return f"{self.server_url.rstrip('/')}/{self.repository}"

    @property
    def git_settings(self) -> list[tuple[str, str]]:
        lines = (line.partition("=") for line in self.settings.splitlines() if line.strip())
        return [(key.strip(), value.strip()) for key, _, value in lines]

    @property
    def spending(self) -> list[str]:
        """The options of a command that calls models."""
        if not self.runner:
            raise OrkError("this job calls a model, and has no runner", "set the input `runner`")
        options = {"runner": self.runner, "judge": self.judge}
        options |= {"max-calls": self.max_calls, "max-cost": self.max_cost}
        return ["--yes", *(f"--{name}={value}" for name, value in options.items() if value)]

    def summarise(self, markdown: str) -> None:
        with self.summary.open("a", encoding="utf-8") as file:
            file.write(markdown)
