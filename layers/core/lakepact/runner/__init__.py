"""Run an object's checks: plan the queries, reuse cached measurements, execute the rest, and track the cost."""
