"""Where GitHub's API differs from Gitea's, against a scripted transport."""

import json

import httpx2
import pytest

from gitork.action.forge import Forge, ForgeError, PullRequest

API = "https://api.github.invalid"
TIP = {"ref": "main", "sha": "1" * 40}
PULL = {"number": 7, "state": "open", "head": TIP, "base": TIP}


def github(answers):
    """Gives a forge, and the list of what it writes."""
    writes = []

    def answer(request):
        path = request.url.path.removeprefix("/repos/acme/skills")
        if request.method != "GET":
            writes.append((request.method, path, json.loads(request.content or "null")))
        status, body, *headers = answers.get(path + request.url.params.get("page", ""), (200, {}))
        return httpx2.Response(status, json=body, headers=dict(headers))

    forge = Forge(API, "acme/skills", "dummy", "")
    forge._client = httpx2.Client(transport=httpx2.MockTransport(answer))
    return forge, writes


@pytest.mark.parametrize("user", [(403, {}), (200, {"login": "owner-of-a-token"})])
def test_the_comment_is_found_on_any_page_and_is_never_someone_elses(user):
    def comment(number, login):
        return {"id": number, "body": "<!-- m -->", "user": {"login": login}}

    more = ("link", f'<{API}/repos/acme/skills/issues/7/comments?page=2>; rel="next"')
    forge, writes = github(
        {
            "/user": user,
            "/issues/7/comments": (200, [comment(1, "stranger")], more),
            "/issues/7/comments2": (200, [comment(2, "github-actions[bot]")]),
        }
    )
    forge.keep_comment(PullRequest(**PULL), "<!-- m -->", "New.", is_due=False)
    assert writes == [("PATCH", "/issues/comments/2", {"body": "<!-- m -->\nNew."})]


def test_a_label_is_removed_by_name_and_may_be_gone_already():
    forge, writes = github({"/issues/7/labels/ork-gate": (404, {})})
    forge.remove_label(PullRequest(**PULL, labels=[{"id": 3, "name": "ork-gate"}]), "ork-gate")
    assert writes == [("DELETE", "/issues/7/labels/ork-gate", None)]


def test_a_status_is_read_and_a_refusal_points_to_the_permissions():
    listed = {"statuses": [{"context": "ork/waiver", "state": "success"}]}
    forge, _ = github({"/commits/abc/status": (200, listed), "/statuses/abc": (403, {})})
    assert {name: each.state for name, each in forge.statuses("abc").items()} == {
        "ork/waiver": "success"
    }
    with pytest.raises(ForgeError) as raised:
        forge.set_status("abc", "ork/verify", "success", "Passed")
    assert "permissions" in raised.value.fix
