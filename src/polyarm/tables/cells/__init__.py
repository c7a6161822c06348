"""From the text in a column's cells to numbers, booleans, dates or categories."""
