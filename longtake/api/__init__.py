"""The parts of `Memory`, one subject to a module."""
