"""Memory kept in plain files."""
