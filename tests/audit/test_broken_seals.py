"""The fix for a broken seal works when pasted, wherever the folder has gone."""

import shutil

import pytest

from support.fixes import commands_in, only_fix, paste
from support.skills import HOLDOUT, LOCK, PATH, PIN, SKILL
from support.team import SEAL_BREAKS, fully_sealed

MOVED = "skills/new name"


@pytest.mark.slow
@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("damage", ["holdout deleted", "lock deleted", "case file edited"])
def test_the_fix_puts_the_sealed_files_back(prepared, damage, is_moved):
    repo = prepared(fully_sealed)
    SEAL_BREAKS[damage](repo)
    if is_moved:
        (repo.root / PATH).rename(repo.root / MOVED)
    repo.git("add", "--all")
    undo = commands_in(only_fix(repo, "verify", "--staged"))[0]
    repo.commit()
    assert commands_in(only_fix(repo, "verify"))[0] == undo
    paste(repo, undo)
    repo.git("commit", "-m", "Undo")
    repo.ork("verify")


def test_a_name_that_two_folders_pin_is_mended_before_their_seals(sealed):
    shutil.copytree(sealed.root / PATH, sealed.root / "skills/other")
    sealed.git("rm", LOCK, HOLDOUT)
    sealed.git("add", "--all")
    assert only_fix(sealed, "verify", "--staged").startswith("delete the copy's pin")
    sealed.commit()
    assert only_fix(sealed, "verify").startswith("delete the copy's pin")

    sealed.git("rm", "skills/other/evals/champion.json")
    sealed.commit()
    paste(sealed, commands_in(only_fix(sealed, "verify"))[0])
    sealed.commit()
    sealed.ork("verify")


@pytest.mark.parametrize(
    "damage",
    [
        f"echo {{ >{LOCK}",
        f"echo {{ >{PIN}",
        f"echo '<<<<<<< HEAD' >{PIN}",
        f"echo '<<<<<<< HEAD' >>{PIN} && git mv {PATH} skills/new",
        f"echo {{ >{PIN} && git mv {PATH} skills/new",
    ],
)
def test_a_file_that_cannot_be_read_is_put_back(sealed, damage):
    paste(sealed, damage)
    sealed.commit()
    paste(sealed, commands_in(sealed.json("verify", code=3)["findings"][0]["fix"])[0])
    sealed.commit()
    sealed.ork("verify")


@pytest.mark.parametrize("damage", ["echo { >holdout.lock.json", "rm holdout.jsonl"])
def test_a_copy_with_no_pin_loses_its_broken_lock(sealed, damage):
    shutil.copytree(sealed.root / PATH, sealed.root / "skills/other")
    paste(sealed, f"rm champion.json && {damage}", cwd="skills/other/evals")
    sealed.commit()
    paste(sealed, commands_in(only_fix(sealed, "verify"))[0])
    sealed.commit()
    sealed.ork("verify")


@pytest.mark.parametrize("choice", [0, 1], ids=["rollback", "retire"])
def test_each_fix_for_a_sealed_skill_whose_text_is_gone_works(sealed, choice):
    sealed.git("rm", SKILL)
    sealed.commit()
    paste(sealed, commands_in(only_fix(sealed, "verify"))[choice] + " --yes")
    sealed.ork("verify")


def test_a_fix_waits_for_the_merge_with_a_base_that_moved_the_folder(sealed):
    sealed.git("switch", "-c", "topic")
    SEAL_BREAKS["holdout edited"](sealed)
    sealed.commit()
    paste(sealed, f"git switch main && git mv {PATH} skills/new && git commit -m Rename")
    sealed.git("switch", "topic")
    merge, undo, _ = commands_in(only_fix(sealed, "verify", "--base", "main"))
    paste(sealed, f"{merge} && {undo} && git commit -m Undo")
    sealed.ork("verify", "--base", "main")
    sealed.ork("verify")


def test_a_folder_left_behind_under_a_sealed_name_loses_its_broken_lock(sealed):
    shutil.copytree(sealed.root / PATH, sealed.root / MOVED)
    paste(sealed, f"rm {PIN} && echo >>{HOLDOUT}")
    sealed.commit()
    paste(sealed, commands_in(only_fix(sealed, "verify"))[0])
    sealed.commit()
    sealed.ork("verify")
