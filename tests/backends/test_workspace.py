import pytest

from gitork.backends.protocol import CallFailed, File


def test_a_run_reports_its_changes_and_follows_no_link_out_of_its_folder(run, tmp_path):
    (tmp_path / "outside").write_text("private")
    script = (
        f"rm gone.txt; mkdir d node_modules; echo > d/new > node_modules/x; ln -s {tmp_path} up"
    )
    reply = run(
        f"command:sh -c '{script}; mkfifo pipe'",
        given=[File("kept.txt", b"old"), File("gone.txt", b"old")],
    )
    assert ([file.path for file in reply.written], reply.deleted) == (["d/new"], ("gone.txt",))
    with pytest.raises(CallFailed, match="more than 16 MiB"):
        run("command:sh -c 'truncate -s 17M big'")


def test_a_folder_that_was_swapped_for_a_link_is_not_read(run, tmp_path):
    (tmp_path / "private").write_text("private")
    with pytest.raises(CallFailed, match="has become a symlink"):
        run(f"command:sh -c 'cd ..; rmdir work; ln -s {tmp_path} work'")
