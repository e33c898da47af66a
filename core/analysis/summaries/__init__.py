"""From hourly sums to what is reported: measures, selections, summaries and comparisons."""
