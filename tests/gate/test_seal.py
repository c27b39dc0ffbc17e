import json

import pytest

from gitork.skills.seal import holdout_hash
from support.fixes import commands_in, paste
from support.skills import (
    HOLDOUT,
    LOCK,
    PATH,
    PIN,
    SKILL,
    add_skill,
    calls_made,
    edit,
    fact_cases,
    jsonl,
    seal_new,
    skill_text,
    win,
)
from support.team import ATTACHED, RUBRIC, fully_sealed, recompute_lock_and_pin


def test_sealing_commits_only_the_evals_and_adopts_the_committed_skill(repo):
    repo.write(SKILL, skill_text(2, "2.3"))
    repo.commit()
    add_skill(repo, facts=5)
    repo.write("other.txt", "staged")
    repo.git("add", "other.txt")

    record = repo.json("seal", "notes", "--margin", "1", "--min-pass", "6")

    assert repo.git("show", "--format=", "--name-only").split() == [PIN, HOLDOUT, LOCK]
    assert repo.status() == ["A  other.txt", f" M {SKILL}"]
    assert repo.tags() == ["skill/notes/v2.3.0"]
    assert repo.git("show", f"skill/notes/v2.3.0:{SKILL}") == skill_text(2, "2.3").strip()
    lock = json.loads(repo.read(LOCK))
    assert (lock["schema"], lock["n"], lock["margin"], lock["min_pass"]) == (
        "ork-holdout/1.0",
        12,
        1,
        6,
    )
    assert json.loads(repo.read(PIN))["record"] == record["id"]


@pytest.mark.parametrize(
    "data", [b"b\na\n", b"b\n\na", b"\xe6\x97\xa5\r\nZ\r\na\tb\na\n", b"\n", b""]
)
def test_anyone_can_recompute_the_hash(repo, data):
    repo.write("file", data)
    printed = repo.run("sh", "-c", "LC_ALL=C sort file | sha256sum").stdout.split()[0]
    assert holdout_hash(data) == f"sha256:{printed}"


@pytest.mark.slow
def test_sealing_again_needs_a_reason_lists_the_changes_and_keeps_the_champion(sealed):
    champion = win(sealed)
    edit(sealed, 3)
    cases = fact_cases(13)[1:]
    cases[0]["prompt"] = "reworded"
    sealed.write(HOLDOUT, jsonl(cases))
    sealed.commit("Tamper")
    assert "needs a reason" in sealed.ork("seal", "notes", code=2).stderr

    record = sealed.json("seal", "notes", "-m", "h0 was ambiguous")

    assert (record["added"], record["changed"], record["dropped"]) == (["h12"], ["h1"], ["h0"])
    assert (record["waiver"], record["version"], record["content"]) == (
        True,
        "1.1.0",
        champion["content"],
    )
    assert len(sealed.tags()) == 2


@pytest.mark.slow
def test_old_scores_stop_counting_after_a_new_seal(sealed):
    edit(sealed, 1)
    sealed.ork("promote", "notes", code=1)
    sealed.ork("seal", "notes", "--margin", "0.4", "-m", "lower")
    verdict = sealed.json("promote", "notes", code=1)
    assert (verdict["usage"]["cached"], verdict["attempt"]) == (0, 2)


def test_sealing_what_is_sealed_does_nothing(sealed):
    head = sealed.head()
    sealed.write(HOLDOUT, jsonl(fact_cases()[::-1]))
    assert "already sealed" in sealed.ork("seal", "notes").stderr
    assert (sealed.head(), len(sealed.json("log"))) == (head, 1)


def test_an_orchestkit_lock_keeps_its_thresholds_keys_and_outside_rubric(repo):
    cases = [{"id": "a", "target": "t", "dimensions": ["depth"], "expected": {"notes": "n"}}]
    add_skill(repo, cases=cases)
    repo.write(
        f"{PATH}/rubric.json", '{"skill": "x", "dimensions": [{"name": "depth", "bands": []}]}'
    )
    lock = {"schema": "ork-holdout/1.0", "hash": holdout_hash(jsonl(cases).encode()), "n": 1}
    lock |= {
        "frozen_at": "2026-05-01",
        "rubric": f"{PATH}/rubric.json",
        "margin": 0.8,
        "note": "kept",
    }
    repo.write(LOCK, json.dumps(lock))
    repo.commit()

    repo.ork("seal", "notes")

    written = json.loads(repo.read(LOCK))
    assert [written[key] for key in ("margin", "note", "rubric")] == [0.8, "kept", lock["rubric"]]
    assert repo.git("ls-tree", "-r", "--name-only", "skill/notes/v1.0.0") == SKILL


def test_a_lock_that_no_longer_matches_is_not_adopted_in_silence(repo):
    add_skill(repo)
    repo.write(LOCK, json.dumps({"schema": "ork-holdout/1.0", "hash": "sha256:0", "n": 12}))
    repo.commit()
    assert "does not match" in repo.ork("seal", "notes", code=3).stderr


@pytest.mark.parametrize(
    "target", ["../../README.md", "/etc/hostname", "evals/holdout.jsonl", "here/.."]
)
def test_a_symlink_that_leaves_the_content_is_refused(repo, target):
    add_skill(repo)
    repo.write("README.md", "outside")
    (repo.root / PATH / "here").symlink_to(".")
    (repo.root / PATH / "link").symlink_to(target)
    repo.commit()
    assert f"{PATH}/link: is a symlink that leaves" in repo.ork("seal", "notes", code=2).stderr


def test_a_blocker_that_no_case_reaches_is_refused(repo):
    add_skill(repo)
    repo.write(f"{PATH}/evals/rubric.json", '{"dimensions": [{"name": "safe", "min_blocker": 4}]}')
    repo.commit()
    assert "min_blocker cannot block" in repo.ork("seal", "notes", code=2).stderr


@pytest.mark.parametrize(
    ("named", "code", "said"),
    [
        (["security", "scalability"], 0, "dimensions that the rubric lacks: scalability"),
        (["security", "stability"], 0, "dimensions that the rubric lacks: stability"),
        (["security", "testabilty"], 2, "did you mean testability?"),
        (["testability", "Secuirty"], 2, "did you mean security?"),
        (["scalability"], 2, "the rubric has no dimension scalability"),
    ],
)
def test_a_dimension_that_the_rubric_lacks(bare, named, code, said):
    rubric = {"dimensions": [{"name": "security"}, {"name": "testability"}]}
    bare.write(f"{PATH}/evals/rubric.json", json.dumps(rubric))
    bare.write(HOLDOUT, jsonl([{"prompt": "Review it", "dimensions": named}]))
    done = bare.ork("seal", "notes", code=code)
    assert said in done.stdout + done.stderr


@pytest.mark.slow
def test_a_name_is_fixed_by_the_seal_and_a_collision_needs_another(sealed):
    add_skill(sealed, "other/notes")
    sealed.commit()
    assert "--name" in sealed.ork("seal", "other/notes", code=2).stderr
    sealed.ork("seal", "other/notes", "--name", "ノート")
    sealed.git("mv", PATH, "skills/renamed")
    sealed.commit()
    edit(sealed, 12, "skills/renamed")
    sealed.ork("promote", "notes")
    assert sealed.tags() == ["skill/notes/v1.0.0", "skill/notes/v1.1.0", "skill/ノート/v1.0.0"]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    "tamper",
    [
        lambda repo: repo.write(HOLDOUT, jsonl(fact_cases(11))),
        lambda repo: (repo.root / HOLDOUT).unlink(),
        lambda repo: repo.write(LOCK, repo.read(LOCK).replace('"margin": 0.5', '"margin": 0')),
        lambda repo: repo.write(LOCK, "{"),
        lambda repo: repo.write(f"{PATH}/evals/rubric.json", '{"dimensions": [{"name": "a"}]}'),
    ],
)
def test_a_broken_seal_stops_a_promotion_before_any_call(sealed, tamper, committed):
    tamper(sealed)
    if committed:
        sealed.commit()
    edit(sealed, 12)
    assert "the seal of notes is broken" in sealed.ork("promote", "notes", code=3).stderr
    assert (calls_made(), len(sealed.json("log"))) == (0, 1)


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("path", [RUBRIC, ATTACHED], ids=["rubric", "case file"])
def test_the_seal_covers_the_rubric_and_the_files_of_cases(prepared, path, committed):
    repo = prepared(fully_sealed)
    repo.write(path, repo.read(path) + "\n")
    if committed:
        repo.commit()
    edit(repo, 12)
    assert f"{path}: changed after sealing" in repo.ork("promote", "notes", code=3).stderr
    assert calls_made() == 0


def test_an_uncommitted_edit_to_a_rubric_outside_the_skill_breaks_the_seal(repo):
    repo.write("rubric.json", '{"dimensions": [{"name": "checks", "weight": 1}]}')
    seal_new(repo, options=["--rubric", "rubric.json"])
    repo.write("rubric.json", repo.read("rubric.json").replace("1", "2"))
    edit(repo, 12)
    assert "rubric.json: changed after sealing" in repo.ork("promote", "notes", code=3).stderr


def test_an_uncommitted_pin_cannot_vouch_for_an_edited_holdout(sealed):
    recompute_lock_and_pin(sealed)
    edit(sealed, 12)
    assert f"{LOCK}: changed after sealing" in sealed.ork("promote", "notes", code=3).stderr


@pytest.mark.slow
def test_retiring_frees_the_holdout_and_sealing_afterwards_is_a_waiver(sealed):
    assert sealed.json("retire", "notes", "-m", "replaced")["waiver"]
    assert sealed.git("ls-files").split() == [SKILL, HOLDOUT]
    assert sealed.status() == []
    assert "Next:" not in sealed.ork("list").stdout
    sealed.ork("seal", "notes", code=2)
    assert sealed.json("seal", "notes", "-m", "needed after all")["waiver"]


def test_a_root_skill_is_sealed_without_the_repositorys_own_files(repo):
    for path in (
        ".github/x.yml",
        ".orkconfig",
        "README.md",
        "README.ja.md",
        "LICENSE",
        "decisions/a.md",
    ):
        repo.write(path, "")
    repo.write("scripts/readme.py", "")
    repo.write("inner/SKILL.md", "nested")
    repo.write("assets/sample/SKILL.md", "sample")
    seal_new(repo, "")
    listed = repo.git("ls-tree", "-r", "--name-only", "skill/repo/v1.0.0").split()
    assert listed == ["SKILL.md", "assets/sample/SKILL.md", "scripts/readme.py"]


@pytest.mark.parametrize("copy", [f"{PATH}/evals.bak/holdout.jsonl", "docs/cases.txt"])
def test_a_copy_of_the_holdout_that_runs_could_read_is_refused(repo, copy):
    add_skill(repo)
    repo.write("docs/guide.md", "")
    repo.write(copy, repo.read(HOLDOUT))
    repo.commit()
    done = repo.ork("seal", "notes", "--context", "docs", code=2)
    assert f"{copy}: is a copy of the holdout" in done.stderr


def test_the_fix_that_adds_a_reason_keeps_the_options(sealed):
    for skill, margin in (("notes", 0.3), ("--all", 0.4)):
        done = sealed.ork("seal", skill, "--margin", margin, code=None)
        (fix,) = commands_in(done.stdout + done.stderr)
        assert fix == f"git ork seal notes --margin {margin} -m REASON"
        paste(sealed, fix)
        assert sealed.json("show")["margin"] == margin


def test_the_fix_for_one_of_all_spares_options_that_start_like_all(sealed):
    done = sealed.ork("seal", "--allow-network", "--all", code=1)
    fixes = commands_in(done.stdout + done.stderr)
    assert fixes == ["git ork seal --allow-network notes -m REASON"]
