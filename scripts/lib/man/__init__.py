"""The generated parts of the man pages."""
