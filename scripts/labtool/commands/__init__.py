"""One module a command. Each has `main(arguments) -> exit code`."""
