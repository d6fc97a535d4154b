"""From a request to a stored study: the plan, and the runs that it lacks."""
