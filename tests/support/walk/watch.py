"""What must hold after every step: no record is lost, and no marker reaches the remote."""

import re
from collections import defaultdict


class Watch:
    """Remembers what it has seen in each repository."""

    def __init__(self, remote):
        self._remote = remote
        self._records = defaultdict(set)
        self._searched = set()

    @property
    def all_records(self):
        return set().union(*self._records.values())

    def require_records_kept(self, repo):
        now = records_in(repo)
        lost = self._records[repo.root] - now
        assert not lost, f"records were lost in {repo.root.name}: {lost}"
        self._records[repo.root] = now

    def require_no_new_leak(self):
        """Searches the objects that the remote has gained, whether or not a ref reaches them."""
        listed = self._remote.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
        if new := set(listed.split()) - self._searched:
            require_no_marker(self._remote.git("cat-file", "--batch", input="\n".join(new)))
            self._searched |= new


def records_in(repo):
    trailers = "--format=%(trailers:key=Ork-Record,valueonly)"
    return set(repo.git("log", "--ignore-missing", trailers, "refs/notes/ork", "--").split())


def require_no_marker(text):
    leaked = set(re.findall(r"MARK-\d+x", text))
    assert not leaked, f"private text reached the remote: {leaked}"
