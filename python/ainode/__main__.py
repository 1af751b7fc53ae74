"""`python -m ainode`, for where the command is not on the path."""

from ainode_command import main

main()
