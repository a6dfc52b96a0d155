"""What a check is: a metric, the constraints on values, and the thresholds that the metric must meet."""
