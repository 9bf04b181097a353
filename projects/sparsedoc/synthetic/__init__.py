"""Invented pages with exact boxes, typeset by Typst. This needs neither PyTorch nor Detectron2.

`layouts.document` writes the Typst source of a document, `typesetting` turns it into pixels and boxes,
and `writing` saves those as a dataset. Lengths are in points unless a name says otherwise.

A document is drawn from one seeded generator, so changing the order of two random draws changes the
pages that a seed gives.
"""
