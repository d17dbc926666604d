"""The commands on the versions of a memory."""

COMMANDS = ()
