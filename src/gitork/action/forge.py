"""The little of GitHub's API that the Action needs. Gitea speaks nearly the same."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote

import httpx2
from pydantic import AliasChoices, BaseModel, Field

from gitork.errors import OrkError

State = Literal["success", "failure", "pending", "error"]

_LONGEST_DESCRIPTION = 140
_TIMEOUT_SECONDS = 60


class Label(BaseModel):
    id: int
    name: str


class User(BaseModel):
    login: str


class Repository(BaseModel):
    full_name: str


class Tip(BaseModel):
    """One end of a pull request."""

    ref: str
    sha: str
    repo: Repository | None = None  # a fork may have been deleted


class PullRequest(BaseModel):
    number: int
    state: str
    head: Tip
    base: Tip
    labels: list[Label] = Field(default_factory=list)

    def has_label(self, name: str) -> bool:
        return any(label.name == name for label in self.labels)


class Status(BaseModel):
    """What one check last said of a commit."""

    context: str
    description: str | None = None
    state: str = Field(validation_alias=AliasChoices("state", "status"))


class _Comment(BaseModel):
    id: int
    body: str
    user: User | None


class ForgeError(OrkError):
    """The forge refused a request, or did not answer."""


class Forge:
    """One repository on a forge."""

    def __init__(self, api_url: str, repository: str, token: str, log_url: str) -> None:
        self.repository = repository
        self._api_url = api_url.rstrip("/")
        self._url = f"{self._api_url}/repos/{repository}"
        self._log_url = log_url
        headers = {"Authorization": f"token {token}", "Accept": "application/json"}
        self._client = httpx2.Client(headers=headers, timeout=_TIMEOUT_SECONDS)

    def pull_request(self, number: int) -> PullRequest:
        return PullRequest.model_validate(self._send("GET", f"{self._url}/pulls/{number}").json())

    def open_pull_requests(self, base: str) -> list[PullRequest]:
        pulls = map(PullRequest.model_validate, self._pages("pulls", state="open"))
        return [pull for pull in pulls if pull.base.ref == base]

    def open_pull_request(self, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": head, "base": base, "title": title, "body": body}
        return PullRequest.model_validate(self._send("POST", f"{self._url}/pulls", fields).json())

    def close(self, pull: PullRequest) -> None:
        self._send("PATCH", f"{self._url}/pulls/{pull.number}", {"state": "closed"})

    def statuses(self, commit: str) -> dict[str, Status]:
        pages = self._responses(f"commits/{commit}/status")
        found = (
            Status.model_validate(each) for page in pages for each in page.json()["statuses"] or ()
        )
        return {status.context: status for status in found}

    def set_status(self, commit: str, context: str, state: State, description: str) -> None:
        fields = {"context": context, "state": state, "target_url": self._log_url}
        fields["description"] = description[:_LONGEST_DESCRIPTION]
        self._send("POST", f"{self._url}/statuses/{commit}", fields)

    def create_labels(self, descriptions: dict[str, str]) -> None:
        """Creates those that the repository lacks."""
        for name in descriptions.keys() - {label["name"] for label in self._pages("labels")}:
            fields = {"name": name, "description": descriptions[name], "color": "5319e7"}
            self._send("POST", f"{self._url}/labels", fields)

    def remove_label(self, pull: PullRequest, name: str) -> None:
        is_gitea = self._api_url.endswith("/api/v1")
        for label in (label for label in pull.labels if label.name == name):
            key = label.id if is_gitea else quote(name)
            url = f"{self._url}/issues/{pull.number}/labels/{key}"
            self._send("DELETE", url, allow=404)  # someone else took it off first

    def keep_comment(self, pull: PullRequest, marker: str, text: str, *, is_due: bool) -> None:
        """Rewrites our comment that starts with `marker`. A first one is made only if it is due."""
        comments = map(_Comment.model_validate, self._pages(f"issues/{pull.number}/comments"))
        marked = [comment for comment in comments if comment.body.startswith(marker)]
        # Anyone can write the marker, and could then edit what passes for our verdict.
        ours = next((each for each in marked if each.user and self._is_us(each.user)), None)
        fields = {"body": f"{marker}\n{text}"}
        if ours:
            self._send("PATCH", f"{self._url}/issues/comments/{ours.id}", fields)
        elif is_due:
            self._send("POST", f"{self._url}/issues/{pull.number}/comments", fields)

    def _is_us(self, user: User) -> bool:
        """Jobs may have different tokens: the workflow's own, an app's, or a person's."""
        if user.login.endswith("[bot]"):  # only an app that the owner installed can comment
            return True
        response = self._send("GET", f"{self._api_url}/user", allow=403)  # an app may not ask
        return response.is_success and User.model_validate(response.json()) == user

    def _pages(self, path: str, **query: str) -> Iterator[Any]:
        for response in self._responses(path, **query):
            yield from response.json()

    def _responses(self, path: str, **query: str) -> Iterator[httpx2.Response]:
        sizes = {"per_page": "100", "limit": "50"}  # GitHub's largest, and Gitea's
        url = str(httpx2.URL(f"{self._url}/{path}", params=sizes | query))
        while url:
            yield (response := self._send("GET", url))
            url = response.links.get("next", {}).get("url", "")

    def _send(
        self, method: str, url: str, fields: dict[str, str] | None = None, allow: int | None = None
    ) -> httpx2.Response:
        try:
            response = self._client.request(method, url, json=fields)
        except httpx2.HTTPError as error:
            raise ForgeError(f"{method} {url} got no answer: {error}") from None
        if not response.is_success and response.status_code != allow:
            problem = f"{method} {url} failed with {response.status_code}: {response.text[:300]}"
            is_denied = response.status_code in (401, 403)
            raise ForgeError(problem, "check the job's `permissions`" if is_denied else None)
        return response
