"""From tracks and triples up to events, macro events and the story."""
