"""What a person needs in order to look through a memory: lanes, a gallery, and footage."""
