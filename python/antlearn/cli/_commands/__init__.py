"""One module for each command, whose ``run(args)`` returns the text to print."""
