"""The Markdown files of `claude plugin eval`: settings in the frontmatter, and a body."""

from pathlib import Path
from typing import Any

from gitork.authoring.candidate import mapping
from gitork.authoring.sources.yaml_files import parse_yaml
from gitork.reading.frontmatter import split


def markdown_in(text: str, file: Path) -> tuple[dict[str, Any], str]:
    text = text.strip()
    header = split(text, str(file))
    settings = parse_yaml(header.source, file, header.first_line)
    return mapping(settings, f"the frontmatter of {file.name}"), text[header.body_start :].strip()
