"""The commands that read the upper layers."""

COMMANDS = ()
