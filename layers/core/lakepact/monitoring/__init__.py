"""Compliance, history, incidents and alerts, derived from runs."""
