"""Programs that hold the model of time to a real card."""
