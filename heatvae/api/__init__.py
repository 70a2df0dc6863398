"""The public functions. Each imports its heavy dependencies only when it is called."""
