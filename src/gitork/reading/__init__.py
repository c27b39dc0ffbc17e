"""Reading the syntaxes that people's files come in: frontmatter, Markdown, JSON and YAML."""
