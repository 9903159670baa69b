"""One module per command. Its ``run(args)`` prints the result and returns the exit status."""
