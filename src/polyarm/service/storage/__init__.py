"""Tables and connections. Only `sqlite` and `postgres` know which database they speak to."""
