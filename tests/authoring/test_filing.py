import json
import random

import pytest

from gitork.authoring.filing import Filing
from gitork.errors import FileError
from gitork.repo.git import Repo
from support.forked import LIMITS
from support.practice import PRACTICE, practice_cases, write_practice
from support.skills import HOLDOUT, PATH, SKILL, before_each_run, edit, jsonl, win


def take(repo, source, share=None):
    filing = Filing(Repo(repo.root), "notes")
    filing.save(filed := filing.file(filing.read(source), share))
    assert filed.tally.remainder == 0
    return filed


def held(repo):
    exists = (repo.root / HOLDOUT).exists()
    return [json.loads(line) for line in repo.read(HOLDOUT).splitlines()] if exists else []


def practice(repo):
    return json.loads(repo.read(PRACTICE))["evals"] if (repo.root / PRACTICE).exists() else []


def test_from_an_evals_json_to_a_verdict_in_three_commands(bare):
    write_practice(bare, practice_cases(7))
    bare.commit()
    edit(bare, 7)
    assert (
        "cases 7 = holdout 5 + practice 2" in bare.ork("cases", "import", "notes", PRACTICE).stdout
    )
    bare.ork("seal", "notes")
    assert "notes: promoted v1.1.0" in bare.ork("promote", "notes").stdout
    assert bare.status() == []
    bare.ork("verify")


@pytest.mark.parametrize(("share", "expected"), [(0, 0), (0.01, 1), (0.5, 5), (0.99, 9), (1, 10)])
@pytest.mark.parametrize("own", [True, False])
def test_a_split_loses_nothing_and_can_run_twice(bare, share, expected, own):
    cases = [case | {"note": "kept"} for case in practice_cases(10)]
    source = write_practice(bare, cases) if own else bare.write("in.jsonl", jsonl(cases))
    take(bare, source, share)
    assert len(held(bare)) == expected
    assert sorted(held(bare) + practice(bare), key=lambda case: case["id"]) == cases
    if practice(bare):
        before = bare.files()
        take(bare, source, share)
        assert bare.files() == before


def test_no_request_is_ever_in_both_files_and_no_case_is_lost(bare):
    rng, given = random.Random(1), set()
    for _ in range(25):
        cases = [
            {"id": rng.randrange(5), "prompt": f"ask {rng.randrange(15)}", "must": rng.choice("ab")}
            for _ in range(rng.randint(1, 6))
        ]
        given |= {(case["prompt"], case["must"]) for case in cases}
        take(bare, bare.write("in.jsonl", jsonl(cases)), rng.random())
        if practice(bare) and rng.random() < 0.3:
            take(bare, bare.root / PRACTICE, rng.random())
        both = held(bare), practice(bare)
        assert not set.intersection(*({case["prompt"] for case in each} for each in both))
        assert sorted((c["prompt"], c["must"]) for each in both for c in each) == sorted(given)
        assert all(len({str(case["id"]) for case in each}) == len(each) for each in both)


def test_what_cannot_move_stays_in_the_practice_file(bare):
    lossy = {"prompt": "b", "assertions": ["fine", {"type": "python", "value": "1"}]}
    source = write_practice(bare, [{"prompt": "a"}, lossy, {"prompt": "c", "must": "d"}])
    filed = take(bare, source, 1)
    assert practice(bare) == [{"prompt": "a"}, lossy]
    assert "evals.json:4: this case has nothing to grade by" in filed.left_out[0]
    assert "the assertion python" in filed.left_out[1]


def test_every_loss_is_printed_and_counted(bare):
    rows = "q,__expected1,__expected2\na,x,cost(1)\nb,y,cost(2)\nc,cost(1),\na,x,\n"
    rows += "d,x,python: 1\ne,y,python: 2\n"
    said = bare.ork("cases", "import", "notes", bare.write("in.csv", rows).name).stdout
    assert "not carried over: the assertion cost, which is not about the reply, in 2 cases" in said
    assert "left out: in.csv:6, 7: the assertion python is code" in said
    assert "no prompt template, in 2 cases" in said
    assert "left out: in.csv:4: this case has nothing to grade by" in said
    assert "cases 6 = holdout 1 + practice 1 + already there 1 + left out 3" in said


def test_nothing_is_written_by_a_dry_run_or_a_useless_file(bare):
    bare.write("good.jsonl", jsonl(practice_cases()))
    bare.write("useless.jsonl", '{"prompt": "a"}')
    before = bare.files()
    assert len(bare.json("cases", "import", "notes", "good.jsonl", "--dry-run")["holdout"]) == 6
    bare.ork("cases", "import", "notes", "useless.jsonl", code=2)
    bare.ork("cases", "import", "notes", "good.jsonl", "--holdout", "70", code=2)
    assert bare.files() == before


def test_a_seal_is_broken_only_on_request(sealed):
    source = sealed.write("in.jsonl", jsonl(practice_cases()))
    before = sealed.read(HOLDOUT)
    assert len(take(sealed, source).practice) == 8
    assert sealed.read(HOLDOUT) == before
    said = sealed.ork("cases", "import", "notes", source, "--holdout", "0.5").stdout
    assert said.endswith("git ork seal notes\n")
    assert (len(held(sealed)), len(practice(sealed))) == (16, 4)


def test_a_holdout_saved_on_windows_is_added_to(bare):
    bare.write(HOLDOUT, '\ufeff{"id": "p0", "prompt": "a", "must": "b"}\r\n{"task":"c","must":"d"}')
    filed = take(bare, bare.write("in.jsonl", jsonl(practice_cases(1))), 1)
    assert filed.renamed == ["p0 to p0-2"]
    assert bare.read(HOLDOUT).count("\r\n") == bare.json("seal", "notes")["holdout_n"] == 3


def test_attached_files_come_along_and_nothing_else_does(bare, tmp_path):
    (other := tmp_path / "other/evals/files").mkdir(parents=True)
    (other / "a.txt").write_text("attached")
    (tmp_path / "private").write_text("private")
    (other / "link").symlink_to(tmp_path / "private")
    paths = ["evals/files/a.txt", "files/link", "../../private", "missing"]
    cases = [{"prompt": path, "must": "x", "files": [path]} for path in paths]
    (source := other.parent / "evals.json").write_text(json.dumps(cases))
    filed = take(bare, source, 1)
    assert (filed.copied, len(filed.left_out)) == (["evals/files/a.txt"], 3)
    assert bare.read(f"{PATH}/evals/files/a.txt") == "attached"
    bare.ork("seal", "notes")


def test_a_symlinked_evals_folder_is_never_written_through(bare, tmp_path):
    (bare.root / PATH / "evals").symlink_to(tmp_path)
    with pytest.raises(FileError, match="symlink"):
        take(bare, bare.write("in.jsonl", jsonl(practice_cases())))


def test_a_second_way_to_grade_a_sealed_case_leaves_the_seal_whole(sealed, tmp_path):
    (source := tmp_path / "more.jsonl").write_text(jsonl([{"prompt": "ask 1", "must": "is kind"}]))
    filed = take(sealed, source)
    assert "asks the same as a holdout case" in filed.left_out[0]
    assert sealed.status() == []
    assert len(take(sealed, source, 1).holdout) == 1


def test_prompts_that_differ_in_width_or_indent_are_all_kept_on_one_side(bare, tmp_path):
    prompts = ["Fix\n12", "Fix\n  12", "Fix\n\uff11\uff12"]
    (source := tmp_path / "a.jsonl").write_text(jsonl({"prompt": p, "must": "x"} for p in prompts))
    take(bare, source, 0.5)
    assert [case["prompt"] for case in held(bare) or practice(bare)] == prompts


def test_a_case_that_must_stay_keeps_its_twin_out_of_the_holdout(bare):
    lossy = [{"type": "contains", "value": "a"}, {"type": "javascript", "value": "true"}]
    cases = [{"prompt": "Ask", "assertions": lossy}, {"prompt": "Ask", "must": "x"}]
    take(bare, write_practice(bare, cases), 1)
    assert (held(bare), practice(bare)) == ([], cases)


@pytest.mark.parametrize(
    "grading", [{}, {"assertions": [{"type": "contains", "value": "a"}]}, {"expectation": "x"}]
)
def test_a_practice_prompt_that_cannot_be_graded_stays_out_of_the_holdout(bare, grading):
    write_practice(bare, [{"id": 1, "prompt": "Seen", **grading}])
    cases = [{"id": 1, "prompt": "Seen", "must": "x"}, {"id": 2, "prompt": "New", "must": "x"}]
    take(bare, bare.write("in.jsonl", jsonl(cases)), 1)
    assert held(bare) == cases[1:]
    assert [case["id"] for case in practice(bare)] == [1, "1-2"]


def test_a_split_never_takes_one_item_for_another(bare):
    several = {"vars": {"q": ["a", "b"]}, "assert": [{"type": "contains", "value": "x"}]}
    source = write_practice(bare, [several, *practice_cases(2)])
    with pytest.raises(FileError, match="stands for several cases"):
        take(bare, source, 1)


@pytest.mark.slow
def test_no_run_reads_the_file_that_the_holdout_came_from(bare, monkeypatch):
    rows = [(f'Say "yes" to request {n},\nkindly', f"fact-{n}.") for n in range(7)]
    cases = [{"query": q, "checks": [{"type": "contains", "value": v}]} for q, v in rows]
    take(bare, bare.write(f"{PATH}/test-cases.json", json.dumps({"testCases": cases})), 1)
    sheet = "".join('"{}",{}\n'.format(q.replace('"', '""'), v) for q, v in rows)
    bare.write(f"{PATH}/cases.csv", f"prompt,contains\n{sheet}")
    bare.commit()
    assert "cases.csv: is a copy of the holdout" in bare.ork("seal", "notes", code=2).stderr
    bare.git("mv", f"{PATH}/cases.csv", f"{PATH}/evals")
    bare.commit()
    bare.ork("seal", "notes")
    before_each_run(monkeypatch, '[ "$(ls "$ORK_SKILL_DIR")" = SKILL.md ] || exit 1')
    assert win(bare)["decision"] == "promoted"


@pytest.mark.parametrize("seed", range(6))
def test_both_sets_get_both_kinds_of_trigger_case(bare, seed):
    cases = [{"query": f"ask {seed} {n}", "should_trigger": n > 1} for n in range(10)]
    take(bare, write_practice(bare, cases), 0.5)
    for side in (held(bare), practice(bare)):
        assert sorted(case["should_trigger"] for case in side) == [False, *[True] * 4]


def promptfoo_tests(*prompts, questions="q"):
    tests = [{"vars": {"q": q}, "assert": [{"type": "contains", "value": "x"}]} for q in questions]
    return json.dumps({"prompts": prompts, "tests": tests})


def test_one_test_in_several_templates_stays_on_one_side(bare):
    written = promptfoo_tests("A: {{q}}", "B: {{q}}", "C: {{q}}", questions="0123456789")
    source = bare.write("c.json", written)
    take(bare, source)
    sides = [{case["prompt"][-1] for case in side} for side in (held(bare), practice(bare))]
    assert (len(held(bare)), len(sides[0]), len(sides[1])) == (21, 7, 3)
    assert len(take(bare, source).repeated) == 30


def test_no_prompt_hands_the_runs_an_old_version_of_the_skill(bare):
    body = " ".join(f"Follow rule {n}." for n in range(9))
    bare.write(SKILL, f"---\nname: notes\n---\n{body}\n")
    written = promptfoo_tests("{{q}} Now take notes.", questions=["Please.", f"file://{SKILL}"])
    filed = take(bare, bare.write("c.json", written), 1)
    assert [case["prompt"] for case in held(bare)] == ["Please. Now take notes."]
    assert "holds the skill's own text" in filed.left_out[0]
    aliased = bare.write("in.jsonl", jsonl([{"task": f"{body} Go.", "must": "x"}]))
    assert "holds the skill's own text" in take(bare, aliased).left_out[0]
    said = [{"role": "user", "content": "Read it."}, {"role": "assistant", "content": f"1 {body}"}]
    resumed = bare.write(
        "in.jsonl", jsonl([{"task": "Go.", "must": "x", "earlier_messages": said}])
    )
    assert "messages hold the skill's own text" in take(bare, resumed).left_out[0]


def test_an_import_reads_only_what_can_be_no_secret(bare):
    bare.write(".gitignore", "ignored/\n")
    bare.write("tracked.txt", "tracked")
    bare.write("in/.tracked", "hidden").with_name("link.txt").symlink_to("../../outside.txt")
    bare.commit()
    bare.write("in/new.txt", "new")
    for secret in ("untracked.txt", "../outside.txt", "in/.env", "in/app/.env.local"):
        bare.write(secret, "secret")
    for secret in ("ignored/key.txt", "prod.env", "secrets.yaml", "app/.aws/config"):
        bare.write(f"in/{secret}", "secret")
    bare.write("in/deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n")
    refused = {
        "../untracked.txt": "git does not track it",
        "../un*.txt": "git does not track it",
        "../.git/config": "git does not track it",
        "../../outside.txt": "lies outside",
        "../../*.txt": "lies outside",
        str(bare.root.with_name("outside.txt")): "lies outside",
        "link.txt": "lies outside",
        ".env": "may hold a secret",
        "app/.env.local": "may hold a secret",
        "ignored/key.txt": "may hold a secret",
        "prod.env": "may hold a secret",
        "secrets.yaml": "may hold a secret",
        "app/.aws/config": "may hold a secret",
        "deploy": "may hold a secret",
    }
    references = [f"file://{path}" for path in ("../track*.txt", ".tracked", "new.txt", *refused)]
    filed = take(bare, bare.write("in/c.json", promptfoo_tests("{{q}}", questions=references)), 1)
    assert [case["prompt"] for case in held(bare)] == ["tracked", "hidden", "new"]
    for why, said in zip(refused.values(), filed.left_out, strict=True):
        assert why in said


def test_a_folder_is_filed_once_and_never_mixed_with_another(bare):
    def source(folder, *names, prompt="Audit"):
        for name in names:
            bare.write(f"{folder}/app/{name}", "x")
        return bare.write(
            f"{folder}/a.jsonl", jsonl([{"prompt": prompt, "must": "x", "files": "app"}])
        )

    bare.write(f"{PATH}/evals/files/app/a.py", "x")
    listed = {"prompt": "Audit", "must": "x", "files": ["evals/files/app/a.py"]}
    bare.write(f"{PATH}/evals/holdout.jsonl", jsonl([listed]))
    assert len(take(bare, source("one", "a.py"), 0).repeated) == 1
    assert "would be mixed with" in take(bare, source("two", "b.py"), 0).left_out[0]
    other = source("three", "a.py", prompt="Other")
    assert [len(take(bare, other, 0).practice) for _ in range(2)] == [1, 0]


def test_the_folders_that_a_plugin_eval_adds_become_its_files(bare):
    case = "execution: {prompt: Read it}\ncontext: {add_dirs: [docs]}\n"
    bare.write("in/read/case.yaml", case + "graders: [{type: llm, criteria: reads}]\n")
    bare.write("in/read/docs/a.md", "x")
    from_inside = bare.json("cases", "import", "notes", "case.yaml", "--dry-run", cwd="in/read")
    assert from_inside["copied"] == ["evals/files/docs/a.md"]
    assert take(bare, bare.root / "in", 1).copied == ["evals/files/read/docs/a.md"]
    assert held(bare)[0]["files"] == [{"from": "evals/files/read/docs", "to": "docs"}]


def test_a_folder_of_files_comes_whole_or_the_case_is_left_out(bare):
    bare.write(".gitignore", "*.log\n")
    for path in ("app/a.py", "app/.github/ci.yml", "app/a.log", "keys/a.py", "keys/.env"):
        bare.write(f"in/evals/{path}", "x")
    for path in ("in/evals/app/.DS_Store", f"{PATH}/evals/own/b.py", f"{PATH}/evals/own/b.pyc"):
        bare.write(path, "x")
    cases = [{"prompt": f, "must": "x", "files": [f"evals/{f}/"]} for f in ("app", "keys", "own")]
    filed = take(bare, bare.write("in/evals/evals.json", json.dumps(cases)), 1)
    copied = ["evals/files/app/.github/ci.yml", "evals/files/app/a.py"]
    placed = {"from": "evals/files/app", "to": "evals/app"}
    assert [case["files"] for case in held(bare)] == [[placed], ["evals/own/"]]
    assert filed.copied == copied
    assert list(filed.not_carried) == ["the files in evals/app that git ignores"]
    assert "evals/keys/.env may hold a secret" in filed.left_out[0]
    bare.ork("seal", "notes")


def test_the_next_step_works_for_a_skill_whose_name_another_has(bare):
    bare.write("plugins/p/skills/notes/SKILL.md", bare.read(SKILL))
    bare.commit()
    source = bare.write("in.jsonl", jsonl(practice_cases(2)))
    said = bare.ork("cases", "import", PATH, source, "--holdout", 0).stdout
    edit(bare, 0)
    bare.run("sh", "-c", said.rpartition("Edit the skill, then: ")[2])


def test_a_copy_that_is_cut_short_does_not_block_the_next_import(bare, monkeypatch):
    bare.write("in/big.txt", text := "x" * 200_000)
    source = bare.write("in/a.jsonl", jsonl([{"prompt": "Read", "must": "x", "files": "big.txt"}]))
    monkeypatch.setenv(LIMITS, "RLIMIT_FSIZE=100000")
    assert "too large" in bare.ork("cases", "import", "notes", source, code=2).stderr
    monkeypatch.delenv(LIMITS)
    assert take(bare, source, 1).copied == ["evals/files/big.txt"]
    assert bare.read(f"{PATH}/evals/files/big.txt") == text
