"""The project's words as frozen values, and its errors. No I/O."""
