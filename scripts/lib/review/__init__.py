"""The parts of scripts/eval-review."""
