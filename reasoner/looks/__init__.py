"""Judge what things and pictures look like, by their vectors and on the frames."""
