"""Memory kept in other tools' databases."""
