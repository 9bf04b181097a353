"""Deriving layout labels from the tags of a PDF, mended with fonts and geometry."""
