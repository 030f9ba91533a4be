"""The measurements in docs/performance.md. Run them with scripts/bench."""
