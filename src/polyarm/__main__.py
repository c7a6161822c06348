"""`python -m polyarm` is the `polyarm` command."""

from polyarm.cli.main import main

if __name__ == "__main__":
    main()
