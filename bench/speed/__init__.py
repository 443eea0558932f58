"""The table of comparisons. Each module here lists its rows in `COMPARISONS`."""
