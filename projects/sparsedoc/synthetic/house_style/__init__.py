"""Blocks for long publications, which keep one look from page to page and label all of their text."""
