"""Carry out a plan against one version of the memory."""
