"""Having a reader verify memories: what to read next, and taking the verdicts."""
