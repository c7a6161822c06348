"""Runs policies against environments, and reports how they did."""
