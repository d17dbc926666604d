"""Pixels and sound in, observations out."""
