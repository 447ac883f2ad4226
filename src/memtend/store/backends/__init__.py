"""The little that differs between SQLite and PostgreSQL."""
