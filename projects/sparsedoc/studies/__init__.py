"""The paper's experiments: what to run, and the tables that come of it."""
