"""Reading files. Everything that runs a decoder runs behind `guard`."""
