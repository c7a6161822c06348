"""Reading a table from a file or a frame, as typed columns, and writing one as CSV."""
