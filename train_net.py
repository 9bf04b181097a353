#!/usr/bin/env python
"""Trains or evaluates a detector. `--help` lists the options; `sparsedoc train` is the same program."""

from sparsedoc.cli import train_net

if __name__ == "__main__":
    train_net()
