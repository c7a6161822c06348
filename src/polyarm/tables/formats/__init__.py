"""A reader for each kind of file or frame. `tables.reader` chooses among them."""
