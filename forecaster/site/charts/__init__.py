"""Axes and charts, as geometry for the templates to draw."""
