"""A result as a comment on a pull request. It holds no prompt, and no text of a holdout."""

from gitork.text import brief, count
from gitork.views.markdown import escaped, markdown_table
from gitork.views.records import dimension_cells
from gitork.views.sheet import Sheet, case_cells, requirement_cells

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CASES = 100
_MOST_REQUIREMENTS = 20


def comment(sheet: Sheet) -> str:
    parts = [f"### {escaped(sheet.title)}\n"]
    if sheet.reason:
        parts.append(f"<p>{escaped(sheet.reason)}</p>\n")
    if sheet.dimensions:
        header = ["dimension", *sheet.sides, "gain"]
        parts.append(markdown_table(header, dimension_cells(sheet.dimensions)))
    parts.append("".join(f"- **{label}:** {escaped(text)}\n" for label, text in sheet.facts))
    if not sheet.is_ruling and (unmet := sheet.unmet):
        header = ["case", "requirement", *sheet.sides, "why not"]
        rows = [list(map(brief, requirement_cells(each))) for each in unmet]
        parts.append(_folded("missed requirement", header, rows, _MOST_REQUIREMENTS))
    if cases := sheet.worst_first:
        rows = [list(case_cells(case)) for case in cases]
        parts.append(_folded("case", ["case", *sheet.sides, "gain"], rows, _MOST_CASES))
    return "\n".join(parts)


def _folded(noun: str, header: list[str], rows: list[list[str]], most: int) -> str:
    summary = count(len(rows), noun)
    if len(rows) > most:
        summary += f", of which {most} are listed"
    table = markdown_table(header, rows[:most])
    return f"<details><summary>{summary}</summary>\n\n{table}\n</details>\n"
