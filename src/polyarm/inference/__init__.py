"""Comparing arms: intervals, and when to stop. Files, logs and live reports share it."""
