"""`python -m fastapa` is the `fastapa` command."""

from fastapa.cli.main import main

if __name__ == "__main__":
    main()
