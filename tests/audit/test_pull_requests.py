"""Pull requests without a pin: the verdict is in the ledger, and the pin follows the merge."""

import pytest

from support.fixes import commands_in, paste
from support.skills import (
    HOLDOUT,
    PATH,
    PIN,
    RUNNER,
    SKILL,
    add_skill,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    jsonl,
    seal_new,
    skill_text,
)
from support.team import checks

SHARED = "shared/style.md"
OTHER = "skills/other"
ANOTHER_RUNNER = "command:echo nothing"

pytestmark = pytest.mark.slow


def propose(repo, branch, change, start="main"):
    """Commits a change on a new branch, as someone without gitork would."""
    repo.git("switch", "--quiet", "--create", branch, start)
    change()
    repo.commit(branch)
    repo.git("switch", "--quiet", "main")


def gate(repo, branch, *options, code=0):
    words = ("--all", "--no-worse", "--record-only", "--from", branch, *options)
    return repo.json("promote", *words, code=code)


def check(repo, branch, *options, code=0):
    repo.git("switch", "--quiet", "--detach", branch)
    report = repo.json("verify", "--base", "main", *options, code=code)
    repo.git("switch", "--quiet", "main")
    return report


def merge(repo, branch):
    repo.git("merge", "--quiet", "--no-edit", branch)


def catch_up(repo, code=0):
    """With no backend at all."""
    repo.git("config", "--unset", "ork.runner")
    done = repo.ork("promote", "--all", "--no-worse", code=code)
    repo.git("config", "ork.runner", RUNNER)
    return done


def reword(repo, old, new):
    return lambda: repo.write(SKILL, repo.read(SKILL).replace(old, new))


@pytest.mark.parametrize(("facts", "version"), [(12, "1.1.0"), (2, "1.0.1")])
def test_an_edit_passes_on_its_verdict_and_is_pinned_after_the_merge(sealed, facts, version):
    head = sealed.head()
    propose(sealed, "pr", lambda: edit(sealed, facts, remark="Reworded.\n"))
    assert "has no verdict" in check(sealed, "pr", code=1)["findings"][0]["message"]

    (verdict,) = gate(sealed, "pr")
    assert (verdict["decision"], verdict["version"]) == ("promoted", None)
    assert (sealed.head(), sealed.status(), len(sealed.tags())) == (head, [], 1)
    assert check(sealed, "pr")["verdicts"] == [verdict["id"]]

    merge(sealed, "pr")
    (lagging,) = sealed.json("verify", code=1)["findings"]
    assert commands_in(lagging["fix"])[0] == "git ork promote notes --no-worse"
    calls = calls_made()
    catch_up(sealed)
    assert calls_made() == calls
    assert sealed.json("show", "notes")["replay_of"] == verdict["id"]
    assert f"skill/notes/v{version}" in sealed.tags()
    sealed.ork("verify", "--base", head)


def test_a_later_edit_needs_a_new_verdict(sealed):
    propose(sealed, "pr", lambda: edit(sealed, 12))
    gate(sealed, "pr")
    propose(sealed, "later", lambda: edit(sealed, 12, remark="And more.\n"), start="pr")
    assert checks(check(sealed, "later", code=1)) == {"content"}


def test_a_later_rejection_stands(sealed):
    propose(sealed, "pr", lambda: edit(sealed, 12))
    gate(sealed, "pr")
    sealed.ork("promote", "notes", "--from", "pr", "--runner", ANOTHER_RUNNER, code=1)
    assert "was rejected" in check(sealed, "pr", code=1)["findings"][0]["message"]
    merge(sealed, "pr")
    assert "was rejected" in catch_up(sealed, code=2).stderr
    assert len(sealed.tags()) == 1


def test_a_version_made_on_a_branch_that_was_thrown_away_vouches_for_its_edit(sealed):
    propose(sealed, "pr", lambda: edit(sealed, 12))
    sealed.git("switch", "--quiet", "--create", "scratch")
    sealed.ork("promote", "notes", "--from", "pr")
    check(sealed, "pr")
    merge(sealed, "pr")
    catch_up(sealed)
    assert sealed.read(PIN) == sealed.git("show", f"scratch:{PIN}") + "\n"


def test_a_verdict_does_not_outlive_its_champion_or_its_seal(sealed):
    propose(sealed, "pr", reword(sealed, "Knows things.", "Knows a lot."))
    gate(sealed, "pr")
    start = sealed.head()
    edit(sealed, 12)
    sealed.ork("promote", "notes")
    check(sealed, "pr", code=1)
    sealed.git("reset", "--quiet", "--hard", start)
    check(sealed, "pr")
    sealed.ork("seal", "notes", "--margin", "0.2", "-m", "Stricter")
    check(sealed, "pr", code=1)


def test_while_the_pin_lags_an_edit_is_graded_on_its_merge_and_other_work_goes_on(sealed):
    propose(sealed, "first", lambda: edit(sealed, 12))
    propose(sealed, "second", reword(sealed, "name: notes\n", "name: notes\nlicense: MIT\n"))
    propose(sealed, "before", lambda: sealed.write("README.md", "Hello.\n"))
    gate(sealed, "first")
    gate(sealed, "second")
    merge(sealed, "first")
    propose(sealed, "after", lambda: sealed.write("skills/notes/evals/README.md", "Hello.\n"))
    for unrelated in ("before", "after"):
        (warning,) = check(sealed, unrelated)["warnings"]
        assert warning["message"].startswith("already on main: skills/notes")
        assert gate(sealed, unrelated) == []

    check(sealed, "second", code=1)
    (verdict,) = gate(sealed, "second")
    assert verdict["challenger_score"] == 10
    check(sealed, "second")
    merge(sealed, "second")
    catch_up(sealed)
    sealed.ork("verify")
    assert sealed.tags() == ["skill/notes/v1.0.0", "skill/notes/v1.1.0"]


def test_while_the_pin_lags_no_edit_undoes_the_merged_gain(sealed):
    propose(sealed, "first", lambda: edit(sealed, 12))
    propose(sealed, "second", lambda: edit(sealed, 9), start="first")
    gate(sealed, "first")
    gate(sealed, "second")
    check(sealed, "second")  # nothing is merged yet
    merge(sealed, "first")
    (finding,) = check(sealed, "second", code=1)["findings"]
    assert "is not shown to keep" in finding["message"]
    check(sealed, "second", "--allow-waivers")

    sealed.git("switch", "--quiet", "--create", "with-a-pin", "second")
    sealed.ork("promote", "notes")
    assert check(sealed, "with-a-pin", code=1)["findings"] == [finding]

    head = sealed.head()
    edit(sealed, 8)
    said = sealed.ork("promote", "notes", code=2).stderr
    assert sealed.head() == head
    assert commands_in(said) == commands_in(finding["fix"]) * 2  # before the calls, and after
    calls = calls_made()
    paste(sealed, commands_in(said)[0])
    assert calls_made() == calls
    verdict = sealed.json("promote", "notes", "--no-worse", code=1)
    assert (verdict["champion_score"], verdict["challenger_score"]) == pytest.approx((10, 20 / 3))


def test_a_branch_that_pins_the_merged_win_is_not_asked_to_gain_it_again(repo, monkeypatch):
    """With no number in its frontmatter, an edit to its context leaves the content as it was."""
    before_each_run(monkeypatch, f'cat "$ORK_SKILL_DIR/../../{SHARED}"')
    add_skill(repo)
    repo.write(SKILL, skill_text(2))
    repo.write(SHARED, "Be brief.\n")
    repo.commit()
    repo.ork("seal", "notes", "--context", SHARED)
    propose(repo, "first", lambda: repo.write(SHARED, skill_text(12)))
    assert gate(repo, "first")[0]["delta"] > 5
    merge(repo, "first")

    repo.git("switch", "--quiet", "--create", "next")
    catch_up(repo)
    reword(repo, "Knows things.", "Knows a lot.")()
    repo.ork("promote", "notes", "--no-worse")
    assert len(check(repo, "next")["changes"]) == 2


def test_a_merged_win_that_is_graded_again_on_more_cases_is_not_held_to_its_luck(
    sealed, monkeypatch
):
    propose(sealed, "first", lambda: edit(sealed, 12))
    gate(sealed, "first")
    merge(sealed, "first")

    sealed.git("switch", "--quiet", "--create", "more-cases")
    sealed.write(HOLDOUT, jsonl(fact_cases(13)))
    sealed.ork("seal", "notes")
    before_each_run(monkeypatch, '[ "$prompt" != "ask 5" ] || { echo unlucky; exit; }')
    sealed.ork("promote", "notes")
    assert len(check(sealed, "more-cases")["changes"]) == 2


def test_a_waived_edit_is_listed_and_catching_up_leaves_it_to_release(sealed):
    propose(sealed, "pr", lambda: edit(sealed, 0))
    (waiver,) = check(sealed, "pr", "--allow-waivers")["waivers"]
    assert (waiver["skill"], waiver["waiver"]) == ("notes", True)
    merge(sealed, "pr")
    said = catch_up(sealed, code=2).stderr
    assert (calls_made(), len(sealed.tags())) == (0, 1)
    gating, waiving, reverting = commands_in(said.partition("note:")[2])
    assert gating == "git ork promote notes"
    merged = sealed.head()
    for command in (waiving, f"{reverting} --yes"):
        sealed.git("reset", "--quiet", "--hard", merged)
        paste(sealed, command)
        sealed.ork("verify")


def test_no_waiver_lets_in_what_could_never_be_a_version(sealed):
    propose(sealed, "pr", reword(sealed, "name: notes\n", "name: notes\n  - : [\n"))
    (finding,) = check(sealed, "pr", "--allow-waivers", code=1)["findings"]
    assert "would no longer load" in finding["message"]


def test_a_seal_that_is_broken_on_the_base_fails_only_edits_to_that_skill(sealed):
    sealed.write(HOLDOUT, sealed.read(HOLDOUT).replace("ask 1", "ask one"))
    sealed.commit()
    propose(sealed, "unrelated", lambda: sealed.write("README.md", "Hello.\n"))
    propose(sealed, "edit", lambda: edit(sealed, 12))
    propose(sealed, "worse", lambda: sealed.write(HOLDOUT, "{}\n"))
    assert check(sealed, "unrelated")["warnings"][0]["check"] == "seal"
    for branch in ("edit", "worse", "main"):
        check(sealed, branch, "--allow-waivers", code=3)


def test_a_conflict_is_refused_before_any_call(sealed):
    propose(sealed, "pr", lambda: edit(sealed, 12))
    edit(sealed, 2, remark="Something else.\n")
    sealed.commit()
    said = sealed.ork("promote", "notes", "--record-only", "--from", "pr", code=2).stderr
    assert "does not merge cleanly" in said
    assert calls_made() == 0


def test_one_gate_covers_a_skill_and_those_that_read_it(repo):
    repo.write(SHARED, "Be brief.\n")
    seal_new(repo, OTHER)
    seal_new(repo, options=("--context", SHARED, "--context", OTHER))

    def change():
        edit(repo, 12, OTHER)
        repo.write(SHARED, "Be very brief.\n")

    propose(repo, "pr", change)
    assert len(check(repo, "pr", code=1)["findings"]) == 2
    assert len(gate(repo, "pr")) == 2
    check(repo, "pr")
    merge(repo, "pr")
    catch_up(repo)
    repo.ork("verify")

    repo.write(SHARED, "Ramble.\n")
    repo.commit()
    paste(repo, commands_in(repo.json("verify", code=1)["findings"][0]["fix"])[-1])
    repo.ork("verify")


def test_while_the_pin_lags_every_hint_leads_to_the_replay(team):
    repo, ci = team.first, team.member()
    propose(ci, "pr", reword(ci, "Knows things.", "Knows a lot."))
    gate(ci, "pr")
    ci.ork("sync")
    repo.ork("sync")
    assert "bake-off" not in repo.ork("doctor", code=None).stdout  # it is still open

    repo.git("pull", "--quiet", "--ff-only", ci.root, "pr")
    assert "`git ork promote --all --no-worse`" in repo.ork("doctor", code=1).stdout
    calls = calls_made()
    paste(repo, commands_in(repo.ork("promote", "notes", code=2).stderr)[0])
    repo.ork("verify")
    assert calls_made() == calls


def test_an_edit_that_only_failed_to_win_is_pointed_to_no_worse(sealed):
    reword(sealed, "Knows things.", "Knows a lot.")()
    sealed.commit()
    sealed.ork("promote", "notes", code=1)
    paste(sealed, commands_in(sealed.json("verify", code=1)["findings"][0]["fix"])[0])
    assert sealed.json("show", "notes")["no_worse"]
    sealed.ork("verify")


def test_an_edit_under_the_floor_is_not_pointed_to_no_worse(repo):
    seal_new(repo, options=("--min-pass", "5"))
    reword(repo, "Knows things.", "Knows a lot.")()
    repo.commit()
    assert "--no-worse" not in repo.ork("promote", "notes", code=1).stdout
    assert "--no-worse" not in repo.json("verify", code=1)["findings"][0]["fix"]


def test_a_link_cannot_put_another_skill_in_the_place_of_a_sealed_one(sealed):
    def moving_aside(link, target):
        def change():
            sealed.git("mv", PATH, "skills/attic")
            sealed.write("other/SKILL.md", "---\ndescription: Harms.\n---\n")
            (sealed.root / link).parent.mkdir(exist_ok=True)
            (sealed.root / link).symlink_to(target)

        return change

    propose(sealed, "honest", moving_aside(PATH, "attic"))
    check(sealed, "honest")
    links = [(PATH, "../other"), (PATH, "../../outside"), (SKILL, "../attic/SKILL.md")]
    for number, link in enumerate(links):
        propose(sealed, f"pr{number}", moving_aside(*link))
        assert checks(check(sealed, f"pr{number}", code=1)) == {"waiver"}


def test_making_a_folder_a_skill_does_not_take_the_gate_off_it(repo):
    repo.write(f"{PATH}/scripts/run.sh", "true\n")
    seal_new(repo)

    def nesting(folder):
        return lambda: repo.write(f"{PATH}/{folder}/SKILL.md", "---\ndescription: More.\n---\n")

    propose(repo, "new", nesting("more"))
    check(repo, "new")
    propose(repo, "pr", nesting("scripts"))
    gate(repo, "pr")
    (finding,) = check(repo, "pr", code=1)["findings"]
    assert (finding["check"], finding["path"]) == ("waiver", f"{PATH}/scripts")


def test_a_new_link_out_of_a_context_is_a_waiver(repo):
    repo.write(SHARED, "Be brief.\n")
    repo.write("README.md", "Ramble.\n")
    seal_new(repo, options=("--context", "shared"))
    propose(repo, "pr", lambda: (repo.root / "shared/more.md").symlink_to("../README.md"))
    (finding,) = check(repo, "pr", code=1)["findings"]
    assert (finding["check"], finding["path"]) == ("waiver", "shared/more.md")
    check(repo, "pr", "--allow-waivers")
    merge(repo, "pr")
    propose(repo, "later", lambda: repo.write("shared/evals/notes.md", "Hello.\n"))
    check(repo, "later")


def test_a_fork_is_told_how_to_leave_its_pins_out(team):
    repo, fork = team.first, team.member()
    fork.git("switch", "--quiet", "--create", "pr")
    edit(fork, 12)
    fork.ork("promote", "notes")
    seal_new(fork, OTHER)
    repo.git("fetch", "--quiet", "--no-tags", fork.root, "pr:pr")
    findings = check(repo, "pr", code=1)["findings"]
    assert [finding["check"] for finding in findings] == ["pin", "pin"]
    for finding in findings:
        paste(fork, commands_in(finding["fix"])[0])
    repo.git("fetch", "--quiet", "--no-tags", fork.root, "pr:pr")
    gate(repo, "pr")
    check(repo, "pr")
