"""Any table as people save it, read into columns of text, numbers and times."""
