"""The commands that there are, for the front ends. Each package here is one."""

import importlib
import inspect
import pkgutil
from typing import Any

from rocular import commands


def command_names() -> list[str]:
    """The names of the commands' Python functions."""
    return [module.name for module in pkgutil.iter_modules(commands.__path__) if module.ispkg]


def spec_of(name: str) -> Any:
    """The class that declares a command's options."""
    module = importlib.import_module(f"{commands.__name__}.{name}.spec")
    classes = inspect.getmembers(module, inspect.isclass)
    return next(kind for _, kind in classes if kind.__module__ == module.__name__)
