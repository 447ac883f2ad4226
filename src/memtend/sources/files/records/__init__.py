"""Memory kept as records: JSON Lines, JSON, CSV and the MCP knowledge graph."""
