"""Relating two views of one scene: in time, and on the ground."""
