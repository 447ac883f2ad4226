"""What a git repository says: its files, names, commands and values, and when each changed."""
