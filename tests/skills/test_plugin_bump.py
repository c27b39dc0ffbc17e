"""The commit that changes a skill raises the version of the plugins that ship it."""

import json
from pathlib import Path

import pytest

from gitork.ref_names import LEDGER_REFS
from support.real_claude import needs_real_claude, real_claude
from support.skills import CASES, SKILL, calls_made, edit, seal_new, skill_text, win
from support.team import Team, checks

PLUGIN, MARKET = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"


def manifest(version="0.4.0", name="kit", **more):
    return json.dumps({"name": name, "version": version, **more}, indent=2)


def entry(name="kit", source="./", version="0.4.0", **more):
    return {"name": name, "source": source, "version": version, **more}


def market(*entries):
    owner, metadata = {"name": "Us"}, {"version": "0.4.0", "pluginRoot": "./plugins"}
    return json.dumps({"name": "shop", "owner": owner, "metadata": metadata, "plugins": entries})


def add(repo, files):
    repo.write(".orkconfig", "[ork]\nbumpPlugins = true\n")
    for path, text in files.items():
        repo.write(path, text)
    return repo.commit()


def release(repo, path="skills/notes", *options, code=0):
    file = repo.root / path / "SKILL.md"
    repo.write(file, (repo.read(file) if file.exists() else skill_text(1)) + "More.\n")
    return repo.ork("release", repo.root / path, "-m", "Why", *options, code=code)


def stored(repo, revision, path):
    return repo.git("show", f"{revision}:{path}")


@pytest.fixture
def plugin(sealed):
    add(sealed, {PLUGIN: manifest(), MARKET: market(entry())})
    return sealed


@pytest.mark.slow
def test_a_win_and_a_rollback_count_upwards_and_a_rejection_does_not(plugin):
    def has(version):
        wanted = manifest(version), market(entry(version=version))
        return (plugin.read(PLUGIN), plugin.read(MARKET)) == wanted

    base = plugin.head()
    edit(plugin, 0)
    plugin.ork("promote", "notes", code=1)
    assert has("0.4.0")
    win(plugin)
    assert (has("0.4.1"), plugin.status(), plugin.git("rev-parse", "HEAD^")) == (True, [], base)
    plugin.ork("rollback", "notes", "1.0.0", "--yes")
    assert (has("0.4.2"), plugin.status()) == (True, [])
    plugin.ork("verify", "--base", base)


@pytest.mark.slow
def test_two_branches_cannot_publish_one_number(plugin):
    team = Team(plugin)
    plugin.ork("init")
    plugin.git("switch", "-c", "second")
    win(plugin)
    plugin.git("push", "origin", "second")
    plugin.git("switch", "main")
    release(plugin, "skills/other")
    plugin.git("push")

    plugin.git("switch", "second")
    (finding,) = plugin.json("verify", "--base", "main", code=1)["findings"]
    assert finding["fix"].endswith(f"commit 0.4.2 as its version in {PLUGIN} and {MARKET}")
    plugin.git("switch", "main")
    plugin.git("merge", "second")
    assert "is 0.4.1 on origin/main too" in plugin.run("git", "push", code=1).stderr

    add(plugin, {PLUGIN: manifest("0.4.2"), MARKET: market(entry(version="0.4.2"))})
    plugin.git("push")
    assert team.remote.git("rev-parse", "main") == plugin.head()


@pytest.mark.slow
def test_only_a_version_that_raised_the_number_needs_a_new_one(plugin):
    def faults(base):
        return checks(plugin.json("verify", "--base", base, "--allow-waivers", code=None))

    release(plugin)
    release(plugin, "skills/other")
    base = plugin.head()
    edit(plugin, 3)  # as in a pull request, whose version is made after the merge
    plugin.git("mv", "skills/other", "skills/moved")
    plugin.commit()
    assert faults(base) == set()

    release(plugin, "skills/new")
    plugin.git("checkout", base, "--", PLUGIN, MARKET)
    plugin.commit()
    assert faults(base) == {"plugin"}


@pytest.mark.slow
def test_a_number_that_came_with_a_merged_edit_needs_no_other_when_its_pin_catches_up(repo):
    own = f"skills/notes/{PLUGIN}"
    repo.write(own, manifest())
    seal_new(repo)
    edit(repo, CASES)
    merged = add(repo, {own: manifest("0.4.1")})
    assert "is part of a skill's content" in repo.ork("promote", "notes").stderr
    repo.ork("verify", "--base", merged)


@pytest.mark.slow
def test_undoing_an_edit_by_hand_is_no_new_version(repo):
    add(repo, {PLUGIN: manifest()})
    release(repo)
    edit(repo, 3)
    base = repo.commit()
    repo.git("revert", "--no-edit", "HEAD")
    repo.ork("verify", "--base", base)

    repo.git("reset", "--hard", base)
    repo.ork("rollback", "notes", "1.0.0", "-y")
    add(repo, {PLUGIN: manifest("0.4.1")})
    assert checks(repo.json("verify", "--base", base, code=1)) == {"plugin"}


@pytest.mark.slow
def test_a_seal_that_gives_up_a_lost_record_needs_no_new_number(plugin):
    win(plugin, 7)
    ledger = plugin.git("rev-parse", "notes/ork")
    win(plugin)
    base = plugin.head()
    for ref in LEDGER_REFS:
        plugin.git("update-ref", ref, ledger)
    plugin.ork("seal", "notes", "-m", "Its record was lost")
    plugin.ork("verify", "--base", base, "--allow-waivers")


def test_only_the_number_changes(repo):
    text = '\ufeff{\r\n\t"x": {"version":"1.0"},"n":"日本\\u00e9",\r\n\t"version" :  "1.0"}'
    add(repo, {PLUGIN: text})
    release(repo)
    assert (repo.read(PLUGIN), repo.status()) == (text.replace('  "1.0"', '  "1.0.1"'), [])


@pytest.mark.slow
def test_release_all_raises_each_plugin_once(repo):
    def plugins(**versions):
        entries = [entry(name, name, version) for name, version in versions.items()]
        return market(*entries, entry("broken", "./plugins/broken"))

    files = {f"plugins/{name}/{PLUGIN}": manifest(name=name) for name in "abc"}
    files |= {f"plugins/broken/{PLUGIN}": "{", MARKET: plugins(a="0.4.0", b="0.9", c="0.4.0")}
    add(repo, files)
    for path in ("a/skills/one", "a/skills/two", "b/skills/three"):
        repo.write(f"plugins/{path}/SKILL.md", skill_text(1))
    repo.ork("release", "--all", "-m", "Why")
    versions = {"a": "0.4.1", "b": "0.9.1", "c": "0.4.0"}
    assert repo.read(MARKET) == plugins(**versions)
    for name, version in versions.items():
        assert repo.read(f"plugins/{name}/{PLUGIN}") == manifest(version, name)


GITHUB = {"source": "github", "repo": "us/kit"}
# The skill's folder, the files around it, and those in which the first 0.4.0 of the plugin rises.
LAYOUTS = {
    "a skill at the root": ("", {PLUGIN: manifest()}, [PLUGIN]),
    "the project's own skill": (".claude/skills/x", {PLUGIN: manifest()}, []),
    "a listed folder": ("lib/x", {PLUGIN: manifest(skills="./lib/")}, [PLUGIN]),
    "no version": ("skills/x", {PLUGIN: '{"name": "kit"}'}, []),
    "a version only in the entry": ("skills/x", {PLUGIN: "{}", MARKET: market(entry())}, [MARKET]),
    "entries that share out a folder": (
        "skills/x",
        {MARKET: market(entry("a", skills=["./skills/y"]), entry(skills=["./skills/x"]))},
        [MARKET],
    ),
    "an entry with the repository's address": (
        "skills/x",
        {PLUGIN: manifest(), MARKET: market(entry(source=GITHUB))},
        [PLUGIN, MARKET],
    ),
    "an entry for a tag": (
        "skills/x",
        {PLUGIN: manifest(), MARKET: market(entry(source=GITHUB | {"ref": "v0"}))},
        [PLUGIN],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("path", "files", "raised"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(repo, path, files, raised):
    add(repo, files)
    release(repo, path)
    for name, text in files.items():
        expected = "0.4.1".join(text.rsplit("0.4.0", 1)) if name in raised else text
        assert stored(repo, "HEAD", name) == repo.read(name) == expected


def test_a_plugin_that_links_to_the_skill(repo):
    (repo.root / "kit/skills").mkdir(parents=True)
    (repo.root / "kit/skills/notes").symlink_to("../../skills/notes")
    add(repo, {f"kit/{PLUGIN}": manifest(), MARKET: market(entry(source="./kit"))})
    release(repo)
    assert repo.read(f"kit/{PLUGIN}") == manifest("0.4.1")


@pytest.mark.slow
def test_a_manifest_that_is_content_stays_as_it_is_pinned(repo):
    add(repo, {f"kit/{PLUGIN}": manifest()})
    seal_new(repo, "kit")
    assert "part of a skill's content" in release(repo, "kit").stderr
    assert repo.read(f"kit/{PLUGIN}") == manifest()
    repo.ork("verify")


def test_uncommitted_edits_stay_where_they_are_and_get_the_number(plugin):
    plugin.write(PLUGIN, manifest(description="staged"))
    plugin.git("add", PLUGIN)
    plugin.write(PLUGIN, manifest(description="unstaged"))
    plugin.write(MARKET, market(entry("new", "./new"), entry()))
    release(plugin)
    assert stored(plugin, "HEAD", PLUGIN) == manifest("0.4.1")
    assert stored(plugin, "", PLUGIN) == manifest("0.4.1", description="staged")
    assert plugin.read(PLUGIN) == manifest("0.4.1", description="unstaged")
    assert plugin.read(MARKET) == market(entry("new", "./new"), entry(version="0.4.1"))
    assert plugin.status() == [f" M {MARKET}", f"MM {PLUGIN}"]


def test_a_typed_number_is_kept_and_can_be_only_staged(plugin):
    plugin.write(PLUGIN, manifest("1.0.0"))
    assert "The plugin kit is now 1.0.0." in release(plugin, "skills/notes", "--no-commit").stderr
    assert stored(plugin, "", MARKET) == market(entry(version="1.0.0"))
    assert plugin.status()[:2] == [f"M  {MARKET}", f"M  {PLUGIN}"]


def test_a_formatter_may_lay_the_manifest_out_anew(plugin):
    script = f"#!/bin/sh\ntr -d ' ' <{PLUGIN} >.git/new && cp .git/new {PLUGIN} && git add {PLUGIN}"
    plugin.write(".git/hooks/pre-commit", script, 0o755)
    release(plugin)
    assert (plugin.read(PLUGIN), plugin.status()) == (manifest("0.4.1").replace(" ", ""), [])


@pytest.mark.parametrize(
    ("path", "text", "error"),
    [
        (PLUGIN, '{\n"version": "1.0.0",\n}', "this is not JSON"),
        (PLUGIN, "[]", ":1: should be a JSON object"),
        (PLUGIN, manifest("latest"), ":3: this version is no number"),
        (MARKET, '{"plugins": {}}', ":1: plugins should be a list"),
    ],
)
def test_a_manifest_that_cannot_be_read_stops_before_any_call(plugin, path, text, error):
    plugin.write(path, text)
    edit(plugin, CASES)
    said = plugin.ork("promote", "notes", code=2).stderr
    assert (path in said, error in said, calls_made(), plugin.read(path)) == (True, True, 0, text)


@pytest.mark.slow
def test_init_offers_it_where_there_is_a_plugin_and_it_is_off_until_then(repo):
    repo.commit()
    assert "--bump-plugins" not in repo.ork("init").stderr
    repo.write(PLUGIN, manifest())
    repo.commit()
    release(repo)
    assert "Pass --bump-plugins" in repo.ork("init").stderr
    repo.write("skills/other/SKILL.md", skill_text(1))
    repo.ork("init", "--bump-plugins", "--baseline")
    assert repo.read(PLUGIN) == manifest()
    assert "--bump-plugins" not in repo.ork("init").stderr
    release(repo)
    assert repo.read(PLUGIN) == manifest("0.4.1")


@pytest.mark.slow
@needs_real_claude
def test_real_claude_updates_only_after_a_bump(plugin):
    def installed():
        plugin.run("claude", "plugin", "update", "kit@shop")
        listed = json.loads(plugin.run("claude", "plugin", "list", "--json").stdout)
        (found,) = (each for each in listed if each["id"] == "kit@shop")
        return Path(found["installPath"], SKILL).read_text()

    with real_claude(lambda _: "Hello."):
        plugin.run("claude", "plugin", "marketplace", "add", "./")
        plugin.run("claude", "plugin", "install", "kit@shop")
        first = plugin.read(SKILL)
        plugin.git("config", "ork.bumpPlugins", "false")
        release(plugin)
        assert installed() == first
        plugin.git("config", "--unset", "ork.bumpPlugins")
        release(plugin)
        assert installed() == plugin.read(SKILL) != first
        plugin.ork("rollback", "notes", "1.0.0", "--yes")
        assert installed() == first
