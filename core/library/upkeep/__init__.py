"""Work on a whole library: the worker, checks, backups and installing models."""
