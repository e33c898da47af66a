"""What runs beside the pages: routes and their guard, the network settings, and the worker's process."""
