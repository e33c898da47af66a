"""Plotly figures, as plain dictionaries: building them through `plotly.graph_objects` is far slower."""
