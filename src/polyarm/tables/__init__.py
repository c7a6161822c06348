"""Users' data: reading tables, writing them safely, and turning contexts into vectors."""
