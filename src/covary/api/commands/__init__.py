"""One module for each command. It holds a function of the same name, which the command line mirrors."""
