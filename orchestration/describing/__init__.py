"""Models that put footage into words: a local captioner, or an endpoint that writes the story."""
