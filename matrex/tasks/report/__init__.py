"""The report of a task: one page that needs nothing else."""
