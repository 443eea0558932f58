"""The `fastapa` command: one small module for each subcommand."""
