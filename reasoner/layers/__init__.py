"""Readers of the episodic and semantic layers."""
