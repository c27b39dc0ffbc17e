import os

import pytest

from gitork.backends.protocol import CallFailed, Failure, File
from gitork.backends.scratch import fresh_scratch


def test_files_keep_their_kinds_and_vanish_afterwards():
    export = [File("s/run", b"\0\r\n", "executable"), File("s/link", b"run", "symlink")]
    with fresh_scratch(export, [File("資料/a b", b"a")]) as scratch:
        assert (scratch.export / "s/link").read_bytes() == b"\0\r\n"
        assert os.access(scratch.export / "s/run", os.X_OK)
        assert not os.access(scratch.work / "資料/a b", os.X_OK)
        (scratch.export / "s").chmod(0o500)
    assert not scratch.work.parent.exists()


@pytest.mark.parametrize(
    "files",
    [
        [File("../../escaped", b"")],
        [File("{outside}/escaped", b"")],
        [File("link", b"{outside}", "symlink")],
        [File("link", b"{outside}", "symlink"), File("link/escaped", b"")],
        [File("here", b".", "symlink"), File("up", b"here/..", "symlink")],
        [File("a", b""), File("a/b", b"")],
        [File("nul\0", b"")],
    ],
)
def test_nothing_lands_or_points_outside(tmp_path, monkeypatch, files):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    files = [
        File(f.path.format(outside=tmp_path), f.data.replace(b"{outside}", bytes(tmp_path)), f.kind)
        for f in files
    ]
    with pytest.raises(CallFailed) as failed, fresh_scratch(files):
        pass
    assert failed.value.failure is Failure.BAD_REQUEST
    assert list(tmp_path.iterdir()) == []
