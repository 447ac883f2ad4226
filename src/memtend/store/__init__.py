"""memtend's own database."""
