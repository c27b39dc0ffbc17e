"""`init --ci`: the workflow that runs gitork's Action."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitork.errors import OrkError
from gitork.files import replace_file
from gitork.repo.git import Repo
from gitork.repo.main_branch import MainBranch
from gitork.repo.remotes import url_of
from gitork.shipped import shipped
from gitork.translation import tr

WORKFLOW = ".github/workflows/ork.yml"
UNKNOWN_ACTION = "OWNER/gitork/hooks/ci@COMMIT"

_ON_GITHUB = re.compile(r"(?:\w+://)?(?:[^/]*@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


def write_workflow(repo: Repo, action: str) -> bool:
    """Gives whether it was written. One that is there may have been edited, and is left."""
    path = repo.root / WORKFLOW
    if path.exists():
        return False
    text = shipped("hooks/ci/workflow.yml").read_text(encoding="utf-8")
    text = text.replace("[main]", json.dumps([MainBranch.read(repo).name], ensure_ascii=False))
    replace_file(path, text.replace(UNKNOWN_ACTION, action).encode())
    return True


def steps_after_writing(repo: Repo) -> list[str]:
    """What only the user can do."""
    steps = [
        tr(
            "On GitHub, add the secret ANTHROPIC_API_KEY, make ork/verify a required status check,"
            "\nand if the branch is protected, allow Actions to create pull requests."
        )
    ]
    if UNKNOWN_ACTION.encode() in (repo.root / WORKFLOW).read_bytes():
        steps.append(
            tr(
                "warning: this gitork was not installed from GitHub. In {path}, replace OWNER and "
                "COMMIT with a copy of gitork that is there, and its commit.",
                path=WORKFLOW,
            )
        )
    return steps


def own_action() -> str:
    """The Action at the commit that this gitork was installed from, if GitHub has that."""
    origin = json.loads(distribution("gitork").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if "dir_info" in origin:
        url, commit = _pushed_commit(Path(unquote(urlsplit(url).path)))
    match = _ON_GITHUB.fullmatch(url)
    return f"{match[1]}/hooks/ci@{commit}" if match and commit else UNKNOWN_ACTION


def _pushed_commit(folder: Path) -> tuple[str, str | None]:
    """The origin of a clone of gitork, and the last of its commits that is there too."""
    try:
        clone = Repo(folder)
        if clone.root == folder.resolve():
            return url_of(clone, "origin"), clone.text("merge-base", "HEAD", "origin/HEAD")
    except OrkError:
        pass
    return "", None
