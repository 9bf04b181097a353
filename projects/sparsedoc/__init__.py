"""Finds tables, figures and other page objects in documents."""
