"""Config keys, and reading config files."""

from sparsedoc.config.defaults import add_sparsedoc_config, default_config
from sparsedoc.config.loading import load_config

__all__ = ["add_sparsedoc_config", "default_config", "load_config"]
