"""What an H100 answered, and the programs that asked it."""
