"""What several checks use. Every other module or folder beside this one is a check."""
