"""A study's sessions: listing, hearing, marking, labelling, editing and deleting them."""
