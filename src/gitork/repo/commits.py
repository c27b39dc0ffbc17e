"""Making commit and tag objects with the user's identity and signing settings."""

import tempfile
from collections.abc import Iterable
from functools import cached_property

from gitork.errors import OrkError
from gitork.repo.git import GitError, Repo, as_bytes
from gitork.repo.settings import Settings, user_settings
from gitork.translation import tr


def identity(repo: Repo, role: str = "COMMITTER") -> str:
    try:
        return repo.text("var", f"GIT_{role}_IDENT")
    except GitError:
        raise OrkError(
            tr("git does not know who you are"),
            tr("set `git config user.name NAME` and `git config user.email ADDRESS`"),
        ) from None


class Author:
    """Makes commits and tags as the user. It writes objects and moves no ref."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def name(self) -> str:
        return identity(self._repo, "AUTHOR").partition(" <")[0]

    @cached_property
    def _committer(self) -> str:
        return identity(self._repo, "COMMITTER")

    @cached_property
    def _settings(self) -> Settings:
        return user_settings(self._repo)

    def commit(self, tree: str, parents: Iterable[str], message: str, *, sign: bool = True) -> str:
        # commit-tree ignores commit.gpgSign.
        signing = ["-S"] if sign and self._settings.enabled("commit.gpgSign") else []
        lineage = [word for parent in parents for word in ("-p", parent)]
        return self._repo.text("commit-tree", *signing, *lineage, tree, stdin=as_bytes(message))

    def tag(self, name: str, commit: str, message: str) -> str:
        if self._settings.enabled("tag.gpgSign") or self._settings.enabled(
            "tag.forceSignAnnotated"
        ):
            return self._signed_tag(name, commit, message)
        body = f"object {commit}\ntype commit\ntag {name}\ntagger {self._committer}\n\n{message}"
        return self._repo.text("mktag", stdin=as_bytes(body))

    def _signed_tag(self, name: str, commit: str, message: str) -> str:
        # Only `git tag` signs, and it makes the ref too. That ref goes to a scratch repository.
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_DIR": scratch, "GIT_OBJECT_DIRECTORY": str(self._repo.objects_dir)}
            env["GIT_WORK_TREE"] = str(self._repo.root)
            self._repo.run("init", "--quiet", "--template=", "--object-format=sha1", env=env)
            for key, value in self._settings.under("gpg.", "user.", "committer.").items():
                self._repo.run("config", "--local", key, value, env=env)
            self._repo.run("tag", "-s", "-F", "-", name, commit, stdin=as_bytes(message), env=env)
            return self._repo.text("rev-parse", f"refs/tags/{name}", env=env)
