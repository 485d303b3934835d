"""Reading and writing results, sources, handouts and pages."""
