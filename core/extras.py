"""The libraries that the first install leaves out."""

from importlib.util import find_spec
from typing import Literal

from core.errors import HubbubError


def missing_modules(*modules: str) -> list[str]:
    return [module for module in modules if find_spec(module) is None]


def require_extra(extra: Literal["published", "train", "cluster"], *modules: str) -> None:
    if missing := missing_modules(*modules):
        raise HubbubError(
            f"This needs libraries that are not installed ({', '.join(missing)}). "
            f'In Hubbub\'s folder and Python environment, run: pip install ".[{extra}]"'
        )
