"""A real Gitea on loopback, with a repository whose workflow `act` runs."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2

from support.sandbox import Sandbox
from support.skills import wait_until

PROGRAMS = Path(os.environ.get("ORK_TEST_FORGE", ""))
WHEELS = os.environ.get("ORK_TEST_WHEELS")
SOURCE = Path(__file__).parents[2]

WORKFLOW = ".github/workflows/ork.yml"
KEY = "dummy-key-of-the-repository"
MAINTAINER, CONTRIBUTOR, BOT = USERS = ("maintainer", "contributor", "bot")

_NUMBERS = itertools.count()
_NOBODY = 65534  # Gitea refuses to run as root
_PASSWORD = "dummy-password"
_SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Error
"""


class Gitea:
    def __init__(self, url, tokens):
        self.url = url
        self.tokens = tokens
        self._client = httpx2.Client(base_url=f"{url}/api/v1", timeout=120, trust_env=False)

    def request(self, user, method, path, **fields):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        return self._client.request(method, path, headers=headers, json=fields or None)

    def api(self, user, method, path, **fields):
        response = self.request(user, method, path, **fields)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def git_url(self, user, repository):
        return f"{self.url}/{repository}.git".replace("//", f"//{user}:{self.tokens[user]}@", 1)


@contextmanager
def running_gitea():
    with tempfile.TemporaryDirectory(dir="/tmp") as home, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        settings = Path(home, "app.ini")
        settings.write_text(_SETTINGS.format(port=port))
        how = {"cwd": home, "env": {"HOME": home, "PATH": "/usr/bin:/bin", "USER": "nobody"}}
        if os.geteuid() == 0:
            how |= {"user": _NOBODY, "group": _NOBODY}
            for path in (home, settings):
                os.chown(path, _NOBODY, _NOBODY)
        gitea = [PROGRAMS / "gitea", "--work-path", home, "--config", settings]
        subprocess.run([*gitea, "migrate"], check=True, **how)
        tokens = {}
        for user in USERS:
            account = [
                "--username",
                user,
                "--password",
                _PASSWORD,
                "--email",
                f"{user}@example.com",
            ]
            create = [*gitea, "admin", "user", "create", *account, "--must-change-password=false"]
            said = subprocess.check_output([*create, "--access-token"], text=True, **how)
            tokens[user] = said.split()[-1]
        with subprocess.Popen([*gitea, "web"], stdout=subprocess.DEVNULL, **how) as server:
            try:
                wait_until(lambda: _is_listening(port))
                yield Gitea(f"http://127.0.0.1:{port}", tokens)
            finally:
                server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def copy_of_gitork(folder):
    """What a forge would check out for the Action."""
    litter = shutil.ignore_patterns("__pycache__")
    for name in ("src", "hooks", "share", "fixtures/demo"):
        shutil.copytree(SOURCE / name, folder / name, ignore=litter)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(SOURCE / name, folder)
    return folder


class Project:
    """A repository on the forge with one fork. Each step starts the jobs that GitHub would."""

    def __init__(self, gitea, runner_home, repo, variables, *, takes_pushes):
        self.gitea, self.repo, self.log = gitea, repo, ""
        self._runner_home, self._variables = runner_home, variables
        self._name = name = f"skills{next(_NUMBERS)}"  # one Gitea serves many tests
        self.name = f"{MAINTAINER}/{name}"
        gitea.api(MAINTAINER, "POST", "/user/repos", name=name, default_branch="main")
        self.api("PUT", f"collaborators/{BOT}", permission="write")
        repo.git("remote", "add", "origin", gitea.git_url(MAINTAINER, self.name))
        repo.git("push", "--quiet", "--set-upstream", "origin", "main")
        repo.ork("sync")
        wait_until(lambda: self.api("GET", "branches"))
        rule = {"enable_status_check": True, "status_check_contexts": ["ork/verify"]}
        self.api("POST", "branch_protections", rule_name="main", enable_push=takes_pushes, **rule)
        self.pushed()
        self.api("POST", "forks", CONTRIBUTOR, name=name)
        self.fork = Sandbox.create(repo.root.parent / "fork")
        self.fork.git(
            "remote", "add", "origin", gitea.git_url(CONTRIBUTOR, f"{CONTRIBUTOR}/{name}")
        )

    def api(self, method, path, user=MAINTAINER, **fields):
        return self.gitea.api(user, method, f"/repos/{self.name}/{path}", **fields)

    def propose(self, branch, change):
        """Opens a pull request from the fork, with nothing but git."""
        self.fork.git("fetch", "--quiet", f"{self.gitea.url}/{self.name}.git", "main")
        self.fork.git("switch", "--quiet", "--create", branch, "FETCH_HEAD")
        self._commit_and_push(branch, change)
        head = f"{CONTRIBUTOR}:{branch}"
        wait_until(lambda: self._fork_has(branch))
        number = self.api("POST", "pulls", CONTRIBUTOR, head=head, base="main", title=branch)[
            "number"
        ]
        self.tell("opened", number)
        return number

    def amend(self, number, change, *, tell=True):
        branch = self.pull(number)["head"]["ref"]
        self.fork.git("switch", "--quiet", branch)
        commit = self._commit_and_push(branch, change)
        wait_until(
            lambda: commit in self.repo.git("ls-remote", "origin", f"refs/pull/{number}/head")
        )
        if tell:
            self.tell("synchronize", number)

    def label(self, number, name):
        self.api("POST", f"issues/{number}/labels", labels=[name])
        self.tell("labeled", number, label=self._label(name))

    def unlabel(self, number, name):
        self.api("DELETE", f"issues/{number}/labels/{self._label(name)['id']}")
        self.tell("unlabeled", number, label=self._label(name))

    def merge(self, number, style="merge", *, force=False, tell=True):
        """Gives whether the forge let it through."""
        path, answers = f"/repos/{self.name}/pulls/{number}/merge", []

        def is_answered():
            answers.append(
                self.gitea.request(MAINTAINER, "POST", path, Do=style, force_merge=force)
            )
            return "try again later" not in answers[-1].text

        wait_until(is_answered)
        if not answers[-1].is_success:
            assert "status checks" in answers[-1].text, answers[-1].text
        elif tell:
            self.pushed()
        return answers[-1].is_success

    def pushed(self):
        return self.run("push", {"ref": "refs/heads/main"})

    def tell(self, action, number, pull=None, **more):
        event = {"action": action, "number": number, "sender": {"login": MAINTAINER}, **more}
        return self.run("pull_request_target", event | {"pull_request": pull or self.pull(number)})

    def run(self, event_name, event):
        """Runs the workflow that the main branch has. Gives whether every job passed."""
        self.repo.git("pull", "--quiet", "--ff-only")
        home = self._runner_home
        (event_file := self.repo.root.parent / "event.json").write_text(json.dumps(event))
        variables = self._variables | {
            "GITHUB_SERVER_URL": self.gitea.url,
            "GITHUB_API_URL": f"{self.gitea.url}/api/v1",
            "GITHUB_REPOSITORY": self.name,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": WHEELS,
        }
        done = self.repo.run(
            *(PROGRAMS / "act", event_name, "--eventpath", event_file, "--workflows", WORKFLOW),
            *(
                "--platform=ubuntu-latest=-self-hosted",
                "--action-offline-mode",
                "--no-cache-server",
            ),
            f"--local-repository=OWNER/gitork@COMMIT={home / 'gitork'}",
            f"--secret=GITHUB_TOKEN={self.gitea.tokens[BOT]}",
            f"--secret=ANTHROPIC_API_KEY={KEY}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            env={"HOME": str(home), "PATH": os.environ["PATH"], "ACT_DISABLE_VERSION_CHECK": "1"},
            code=None,
            timeout=600,
        )
        print(done.stdout, done.stderr)
        assert "Run gitork" in done.stdout and "Traceback" not in done.stdout
        self.log = done.stdout
        self.repo.git("pull", "--quiet", "--ff-only")
        return done.returncode == 0

    def pull(self, number):
        return self.api("GET", f"pulls/{number}")

    def labels(self, number):
        return [label["name"] for label in self.pull(number)["labels"]]

    def status(self, number):
        return self.status_of(self.pull(number)["head"]["sha"])

    def status_of(self, commit):
        statuses = self.api("GET", f"commits/{commit}/status")["statuses"] or []
        return next((each["status"] for each in statuses if each["context"] == "ork/verify"), None)

    def comments(self, number):
        comments = self.api("GET", f"issues/{number}/comments")
        return [comment["body"] for comment in comments if comment["user"]["login"] == BOT]

    def refs(self):
        lines = self.repo.git("ls-remote", "--refs", "origin").splitlines()
        return {ref: target for target, ref in map(str.split, lines)}

    def _commit_and_push(self, branch, change):
        change(self.fork)
        commit = self.fork.commit(branch)
        self.fork.git("push", "--quiet", "origin", branch)
        return commit

    def _fork_has(self, branch):
        path = f"/repos/{CONTRIBUTOR}/{self._name}/branches/{branch}"
        return self.gitea.request(CONTRIBUTOR, "GET", path).is_success

    def _label(self, name):
        return next(label for label in self.api("GET", "labels") if label["name"] == name)
