"""The pages, tables and feedback that a run writes."""
