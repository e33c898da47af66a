"""The SQLite catalog and the store around it. Nothing here checks access, so it is a protected import."""
