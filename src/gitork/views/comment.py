"""A result as a comment on a pull request. It holds ids and scores, and no text of any case."""

from gitork.text import count
from gitork.views.markdown import escaped, markdown_table
from gitork.views.records import dimension_cells
from gitork.views.sheet import Sheet, case_cells

_MOST_CASES = 100  # GitHub refuses a comment of more than 65,536 characters


def comment(sheet: Sheet) -> str:
    parts = [f"### {escaped(sheet.title)}\n"]
    if sheet.reason:
        parts.append(f"<p>{escaped(sheet.reason)}</p>\n")
    if sheet.dimensions:
        rows = dimension_cells(sheet.dimensions)
        parts.append(markdown_table(["dimension", *sheet.sides, "gain"], rows))
    parts.append("".join(f"- **{label}:** {escaped(text)}\n" for label, text in sheet.facts))
    if cases := sheet.worst_first:
        shown = cases[:_MOST_CASES]
        summary = count(len(cases), "case") + f", of which {len(shown)} are listed" * (
            len(shown) < len(cases)
        )
        table = markdown_table(["case", *sheet.sides, "gain"], map(case_cells, shown))
        parts.append(f"<details><summary>{summary}</summary>\n\n{table}\n</details>\n")
    return "\n".join(parts)
