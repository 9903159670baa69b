"""One module for each command, whose ``run(args)`` prints the result and gives the status."""
