"""Filtering a whole table at once: its noise levels, its outliers, and its estimates."""
