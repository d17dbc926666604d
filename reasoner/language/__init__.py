"""Read a question into a typed plan. docs/questions.md gives the grammar."""
