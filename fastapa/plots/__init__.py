"""Pictures of a filter's history. Each function returns a Matplotlib figure, to save with `figure.savefig(path)`."""

from fastapa.plots.history import plot_shares, plot_tracks

__all__ = ["plot_shares", "plot_tracks"]
