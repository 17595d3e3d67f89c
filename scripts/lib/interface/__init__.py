"""What other programs can rely on, for scripts/interface."""
