"""What is worked out from stored scores: timelines, hourly sums, predictions and flags."""
