"""What a Python caller holds: a `Store` and its `Experiment`s, over a database or a server."""
