"""Whole documents as Typst source, with a module for each family of genres."""
