"""A library on disk, and each user's checked way into a study: `library.Library` and `study.Study`."""
