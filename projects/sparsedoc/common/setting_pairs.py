"""The KEY VALUE pairs at the end of a command."""

from collections.abc import Sequence

from sparsedoc.common.errors import InputError


def setting_pairs(words: Sequence[str]) -> dict[str, str]:
    """Returns the values by their keys."""
    keys = words[::2]
    if unknown := next((key for key in keys if key.startswith("-")), None):
        raise InputError(f"{unknown}: no such option")
    if len(words) % 2:
        raise InputError(f"settings come as KEY VALUE pairs, but one lacks its half in: {' '.join(words)}")
    return dict(zip(keys, words[1::2], strict=True))
