"""Where a study stands: each family's visits, what needs attention, and the flow of participants."""
