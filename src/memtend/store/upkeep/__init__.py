"""Looking after the store: purges, backups, moves, health and re-embedding. Rights are the service's."""
