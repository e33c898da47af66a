"""Figures corrected for the models' errors by random labels, and how far each measure can be trusted."""
