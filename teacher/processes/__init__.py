"""Starting, timing, limiting and ending a tree of processes. It imports nothing heavy."""
