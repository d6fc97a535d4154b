"""One module a file format. Each turns a file into a `Table` of strings and decides nothing about the task."""
