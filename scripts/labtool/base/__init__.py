"""The course, the machine, files and the terminal."""
