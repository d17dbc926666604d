"""Turn findings into answers, one module for each family of things wanted."""
