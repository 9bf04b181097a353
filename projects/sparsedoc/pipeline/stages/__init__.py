"""A stage a file. Each takes a `PageState` and returns it improved."""
