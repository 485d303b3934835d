"""Grading a class: from a download to grades, feedback and a filled-in gradebook."""
