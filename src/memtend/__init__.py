"""Keep an AI agent's long-term memory healthy."""
