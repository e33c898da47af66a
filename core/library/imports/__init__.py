"""Labels and sleep diaries from files, stored through a study's own methods."""
