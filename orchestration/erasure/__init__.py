"""Taking a person, a thing or a stretch of time out of every version, for good."""
