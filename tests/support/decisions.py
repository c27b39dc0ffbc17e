"""Decision records: made by the command, or written as teams write them by hand."""

FIELDS = {
    "QUESTION": "Where does the state go?",
    "CONTEXT": "One machine.",
    "OPTIONS": "Files, or a database.",
    "DECISION": "The simplest that works.",
    "WHY": "It needs no upkeep.",
    "TRADE-OFF": "One writer.",
    "ASSUMPTIONS": "Under ten users.",
    "REVERSIBILITY": "REVERSIBLE",
    "REVISIT_TRIGGER": "A second machine.",
}
TABLE = "decisions/README.md"


def settings(**fields):
    return [f"--set={name}={text}" for name, text in (FIELDS | fields).items()]


def decide(repo, title, *options, **fields):
    return repo.json("decision", "new", title, *settings(**fields), *options)


def supersede(repo, old, title, **fields):
    return repo.json("decision", "supersede", old, title, *settings(**fields))


def handwritten(number, status="ACTIVE", supersedes="なし", decision="SQLite に保存する", **fields):
    values = {
        "decision_id": f"DEC-{number:04}",
        "date": "2026-05-01",
        "status(ACTIVE|SUPERSEDED)": status,
        "project": "shop",
        **FIELDS,
        "DECISION": decision,
        "RELATED": f"- supersedes: {supersedes}",
        **fields,
    }
    body = "".join(f"## {name}\n{text}\n\n" for name, text in values.items() if text is not None)
    return f"# Decision Record\n\n{body}"


def replace_in(repo, path, old, new):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new))


def findings(repo, *options, code=None):
    """(rule, whether it is an error) for each finding of `decision check`."""
    found = repo.json("decision", "check", *options, code=code)["findings"]
    return [(each["rule"], each["is_error"]) for each in found]


def chain(repo):
    listed = repo.git(
        "for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/ork/decisions"
    )
    return dict(line.split() for line in listed.splitlines())


def lineage(repo, name):
    return [
        line.partition(":")[0]
        for line in repo.git("log", "--format=%s", f"ork/decisions/{name}").splitlines()
    ]


def two_decisions(repo):
    repo.write("app.txt", "app\n")
    repo.commit("Start")
    decide(repo, "Use SQLite", DECISION="SQLite, in one file.")
    decide(repo, "Do not build a mobile app", QUESTION="Is an app worth it?")
