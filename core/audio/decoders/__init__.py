"""A reader for each kind of file. `core.audio.probe` chooses one."""
