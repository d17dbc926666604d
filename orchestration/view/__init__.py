"""What one camera saw: tracks, their looks and actions, and the relations between them."""
