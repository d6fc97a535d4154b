"""One module a file format. Each turns a file into a `Table` of strings, whatever the task."""
