"""Replacing layers of a built model by others that have the same parameters under the same names."""

from collections.abc import Callable

from torch import nn


def replace_modules(model: nn.Module, replacement_for: Callable[[nn.Module], nn.Module]) -> None:
    """Replaces each module inside `model` by what the function returns for it, innermost modules first.

    The function returns its argument to leave a module as it is.
    """
    replacements: dict[nn.Module, nn.Module] = {}
    for name, module in reversed(list(model.named_modules(remove_duplicate=False))[1:]):
        if module not in replacements:
            replacements[module] = replacement_for(module)
            replacements[module].training = module.training
        if replacements[module] is not module:
            model.set_submodule(name, replacements[module])
    # Detectron2's FPN and heads also keep their layers in plain lists, which PyTorch does not know of.
    for module in model.modules():
        for value in vars(module).values():
            if isinstance(value, list):
                value[:] = [
                    replacements.get(item, item) if isinstance(item, nn.Module) else item for item in value
                ]
