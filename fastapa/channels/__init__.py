"""The built-in feature channels."""
