"""Building and running one file in the sandbox, and the verdict on it."""
