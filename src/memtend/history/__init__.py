"""What was done and decided, for any source: journals, dismissals, the review queue and erasure."""
