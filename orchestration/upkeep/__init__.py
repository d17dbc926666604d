"""Keeping a memory for years: rolling back, forgetting, backing up, and watching for footage."""
