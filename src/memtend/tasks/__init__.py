"""Maintenance tasks: their files, the built-ins, the agent, schedules and workers."""
