"""Tables and connections. Only `sqlite`, `postgres` and `dialects` know how the two databases differ."""
