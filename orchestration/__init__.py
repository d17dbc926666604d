"""Dagster assets, checks and jobs, and the stages that they run."""
