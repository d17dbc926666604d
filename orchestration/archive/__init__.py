"""From files as they lie on disk to recordings with a camera and a time."""
