"""Task files, the maintenance agent, schedules and workers."""
