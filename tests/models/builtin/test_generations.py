import hashlib

from core.models.registry import BUILTIN_GENERATIONS, Registry


def test_the_first_generation_is_as_it_was_released(tmp_path):
    """Its key covers the weights' checksums and the rules, and names the results that libraries hold."""
    models = Registry(tmp_path).model_set("builtin-1")
    assert list(models.names.values()) == ["builtin-chaos", "builtin-tags", "builtin-events"]
    assert hashlib.sha256(models.key.encode()).hexdigest()[:16] == "8fe4b87ed5792b8d"


def test_builtin_means_the_newest_generation(tmp_path):
    newest = BUILTIN_GENERATIONS[f"builtin-{len(BUILTIN_GENERATIONS)}"]
    assert Registry(tmp_path).model_set().names == Registry(tmp_path).model_set("builtin").names == newest
