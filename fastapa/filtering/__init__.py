"""Many particle filters under one budget."""
