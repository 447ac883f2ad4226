"""The HTTP API, the dashboard and the MCP server."""
