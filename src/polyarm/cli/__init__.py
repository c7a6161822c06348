"""The `polyarm` command. Each subcommand is one function, which imports what it needs when it runs."""
