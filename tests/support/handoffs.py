"""A brief, and the report that answers it."""

BRIEF = """\
## TASK_ID
T-1

## OBJECTIVE
Rename the "$(touch pwned)" `flag`, 日本語も.

## DONE_CRITERIA
- The tests pass.
"""
REPORT = {
    "TASK_ID": "T-1",
    "STATUS": "DONE",
    "RESULT": "Renamed.",
    "ARTIFACTS": "cli.py",
    "VERIFICATION": "All 42 tests passed.",
    "DECISIONS": "none",
    "ISSUES": "none",
    "LEARNING": "none",
    "NEXT": "none",
}


def report_text(**fields):
    return "".join(f"## {name}\n{text}\n\n" for name, text in (REPORT | fields).items())
