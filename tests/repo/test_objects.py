import random
from unittest import mock

from gitork.repo.git import Repo


def test_edits_of_a_tree_match_a_plain_model_of_its_files(repo):
    objects, rng = Repo(repo.root).objects, random.Random(0)
    entries = [None, None, objects.add_file(b"one"), objects.add_file(b"two")]
    tree, model = objects.tree(), {}
    for _ in range(150):
        paths = {"/".join(rng.choices("ab", k=rng.randint(1, 3))) for _ in range(4)}
        edits = {path: rng.choice(entries) for path in paths}
        for path, entry in sorted(edits.items()):
            model = {p: e for p, e in model.items() if not f"{p}/".startswith(f"{path}/")}
            if entry:
                model = {p: e for p, e in model.items() if not path.startswith(f"{p}/")}
                model[path] = entry
        tree = tree.edited(edits)
        assert tree.files() == model
        assert tree.id == objects.tree().edited(model).id


def test_an_object_is_written_though_git_gc_takes_its_folder_away(repo):
    objects = Repo(repo.root).objects
    objects._odb = mock.Mock(wraps=objects._odb)
    objects._odb.write.side_effect = [OSError("failed to rename lockfile"), mock.DEFAULT]
    assert objects.blob(objects.add_file(b"text").id) == b"text"


def test_a_name_that_is_not_utf8_survives(repo):
    repo.write("caf\udce9/menu\udcff", "text")
    tree = Repo(repo.root).objects.tree(repo.commit())
    assert tree.objects.tree().edited(tree.files()).id == tree.id
    assert tree.read("caf\udce9/menu\udcff") == b"text"
