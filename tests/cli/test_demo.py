from support.sandbox import Sandbox


def test_the_demo_takes_a_skill_through_the_gate(tmp_path, isolated_environment):
    (isolated_environment / ".gitconfig").unlink()
    done = Sandbox(tmp_path).ork("demo", "a new folder")

    demo = Sandbox(tmp_path / "a new folder")
    kinds = [record.get("decision", record["kind"]) for record in demo.json("log")]
    assert kinds == ["rollback", "promoted", "rejected", "seal"]
    assert "the seal of slug is broken" in done.stderr
    assert "Notes (ork):" in done.stdout
    assert demo.status() == []
    demo.ork("verify")


def test_the_demo_leaves_a_folder_with_files_alone(repo):
    repo.write("mine", "")
    assert "not an empty folder" in repo.ork("demo", ".", code=2).stderr
