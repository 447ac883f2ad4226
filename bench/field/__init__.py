"""Warnings on real memory, scored against audits of it. The method is in docs/accuracy.md."""
