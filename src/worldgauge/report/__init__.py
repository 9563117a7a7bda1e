"""Leaderboards, tables, figures and the report, all made from scorecards."""
