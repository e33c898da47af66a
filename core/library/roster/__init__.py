"""Who is in a study and when they are due: attributes from tables, and visits."""
