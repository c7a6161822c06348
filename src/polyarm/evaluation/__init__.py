"""Estimators, intervals and stopping."""
