"""The stages after perception. Each is a plain function of one scope."""
