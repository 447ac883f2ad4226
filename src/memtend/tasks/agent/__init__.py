"""The maintenance agent. It only proposes, and its limits are in its tools, not in its prompt."""
