"""Memory kept as Markdown, in each agent's layout."""
