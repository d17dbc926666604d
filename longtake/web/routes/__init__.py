"""The routes, one subject to a module."""
