"""Following the fixes that `verify` prints, as a person would."""

from support.fixes import commands_in

_MOST_FIXES = 12
_MOST_COMMITS_IN_A_REBASE = 30


def verify_and_mend(member):
    """Ends with a clean work tree that passes `verify`."""
    member.commit_work()
    is_against_base = member.chance(0.4)
    if is_against_base:
        _mend(member, "--base", "origin/main")
    # A base lets in an edit that has passed and is not pinned. On main, the pin must catch up.
    if not is_against_base or member.branch() == "main":
        _mend(member)


def _mend(member, *options):
    followed = []
    # --allow-waivers lets in an edit with no verdict, which plain `verify` still finds.
    while findings := _findings(member, *options) or (options and _findings(member)):
        finding = findings[0]
        is_stuck = followed.count(finding) == 2 or len(followed) == _MOST_FIXES
        assert not is_stuck, f"the printed fix does not mend: {finding}"
        followed.append(finding)
        _follow(member, finding)
        _commit_fix(member)


def _commit_fix(member):
    """The hook may find something more, with a fix of its own."""
    for _ in range(_MOST_FIXES):
        if not member.status() or member.succeeds("git add -A && git commit -qm Mended"):
            return
        for finding in _findings(member, "--staged")[:1]:
            _follow(member, finding)
    raise AssertionError("the fixes that the hook prints do not mend")


def settle(member, command, operation):
    """Runs a git command that may stop at conflicts, and resolves them or gives up."""
    if member.succeeds(command):
        return
    for _ in range(_MOST_COMMITS_IN_A_REBASE):
        if not _unmerged(member) or member.chance(0.15):
            break
        _resolve_pins(member)
        _resolve_other_files(member)
        finish = f"git {operation} --continue" if operation else "git commit -qm Squashed"
        done = member.do(finish)
        if "  fix: " in done.stderr:
            # The hook refused. This person goes past it, and leaves the damage for `verify`.
            member.walk.counts["commits past the hook"] += 1
            done = member.do("git commit -q --no-verify -m Resolved")
        if done.returncode == 0:
            return
    if operation:
        member.do(f"git {operation} --abort")
    member.discard_work()


def _findings(member, *options):
    report = member.json("verify", *options)
    assert report and "findings" in report, f"verify cannot run: {report}"
    # A reviewer lets recorded waivers in. --allow-waivers would also pass edits with no record.
    findings = [each for each in report["findings"] if each["check"] != "waiver"]
    for finding in findings:
        print(
            f"{member.name}: verify", *options, f"finds {finding['message']}\n    {finding['fix']}"
        )
    return findings


def _follow(member, finding):
    member.walk.counts[f"fixes for {finding['check']}"] += 1
    fix = finding["fix"]
    assert fix, f"no fix is printed: {finding}"
    commands = [command.replace("REASON", member.words()) for command in commands_in(fix)]
    if fix.startswith("run `git merge "):
        member.do(commands[0])
    elif finding["check"] == "content":
        _settle_edit(member, commands)
    elif "whoever made it" in fix:
        for each in [*member.walk.members, member]:
            each.do("git ork sync")
    elif fix.startswith("delete the copy's pin"):
        member.do(f"git rm -q {finding['path']}")
    else:
        assert commands, f"the printed fix has nothing to paste: {finding}"
        member.do(commands[0])


def _settle_edit(member, commands):
    """A promotion may lose, so it is chosen only where a verdict has made it the one way."""
    chosen = member.dice.choice([each for each in commands if " promote " not in each] or commands)
    member.do(f"{chosen} --yes" if " rollback " in chosen else chosen)


def _unmerged(member):
    return member.git("diff", "--name-only", "--diff-filter=U").split()


def _unmerged_pins(member):
    return [path for path in _unmerged(member) if path.endswith("/champion.json")]


def _resolve_pins(member):
    while pins := _unmerged_pins(member):
        member.walk.counts["fixes for a pin conflict"] += 1
        fixes = [each["fix"] for each in _findings(member) if "keep v" in (each["fix"] or "")]
        assert fixes, f"verify names no side for {pins}"
        assert member.succeeds(commands_in(fixes[0])[0]), f"the printed fix fails: {fixes[0]}"
        assert _unmerged_pins(member) != pins, f"the printed fix does not mend: {fixes[0]}"


def _resolve_other_files(member):
    side = member.dice.choice(["--ours", "--theirs"])
    for path in _unmerged(member):
        member.do(f"git checkout -q {side} -- {path} && git add {path} || git rm -qf {path}")
