"""The code behind scripts/lab. It runs builds and handles files, and decides no check."""
