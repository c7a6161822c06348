"""Verdicts on the estimates, and the tables, picture and page that show them."""
