"""Which generations of the built-in models a choice of models has, and what would bring it up to date."""

from core.models.registry import BUILTIN_GENERATIONS, BUILTIN_MODELS, NEWEST_BUILTIN


def generations_in(names: dict[str, str]) -> list[str]:
    """Those with a model among `names`, which are by task. Oldest first."""
    chosen = set(names.values())
    return [title for title, members in BUILTIN_GENERATIONS.items() if chosen & set(members.values())]


def with_newest_builtin(names: dict[str, str]) -> dict[str, str]:
    """A published or a trained model stays."""
    newest = BUILTIN_GENERATIONS[NEWEST_BUILTIN].items()
    return {task: name if names[task] in BUILTIN_MODELS else names[task] for task, name in newest}
