import shutil

import pytest
from msgspec.structs import replace

from core.errors import HubbubError
from core.models.install import install, uninstall
from core.models.registry import Registry
from core.models.runtime import load_runner


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "models")


def copy_of(registry, name="builtin-chaos", **changes):
    model = registry.installed()[name]

    def write(folder):
        for file in model.card.weights:
            shutil.copyfile(model.folder / file, folder / file)
        return replace(model.card, **changes)

    return write


def folders(registry):
    return [path.name for path in registry.folder.glob("*/")]


def test_a_model_is_installed_with_its_speed_and_can_be_removed(registry):
    model = install(registry, "Ours-1.0", copy_of(registry, cpu_seconds_per_hour=None))
    assert registry.get("Ours-1.0", "chaos") == model
    assert model.card.cpu_seconds_per_hour is not None
    assert callable(load_runner(model))
    uninstall(registry, "Ours-1.0")
    assert folders(registry) == []
    for name in "Ours-1.0", "builtin-chaos":
        with pytest.raises(HubbubError, match="not a model added to this library"):
            uninstall(registry, name)


@pytest.mark.parametrize(
    "name",
    [
        "",
        "../up",
        "a/b",
        "a\\b",
        ".hidden",
        "end.",
        "two words",
        "NUL",
        "x" * 65,
        "Builtin-Tags",
        "published",
    ],
)
def test_unsafe_and_reserved_names_are_refused(registry, name):
    with pytest.raises(HubbubError, match="name"):
        install(registry, name, copy_of(registry))
    assert not registry.folder.exists()


def test_other_weights_replace_a_model_only_on_request(registry):
    install(registry, "ours", copy_of(registry))
    install(registry, "ours", copy_of(registry))
    with pytest.raises(HubbubError, match="Another model named 'ours'"):
        install(registry, "OURS", copy_of(registry, "builtin-tags"))
    install(registry, "OURS", copy_of(registry, "builtin-tags"), replace=True)
    assert folders(registry) == ["OURS"]
    assert registry.get("OURS", "tags")


def test_a_failure_keeps_the_old_model_and_leaves_nothing_behind(registry):
    old = install(registry, "ours", copy_of(registry))

    def interrupted(folder):
        copy_of(registry)(folder)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install(registry, "ours", interrupted, replace=True)
    with pytest.raises(HubbubError, match="trial run"):
        install(registry, "ours", copy_of(registry, classes=("p0",)), replace=True)
    assert folders(registry) == ["ours"]
    assert registry.get("ours", "chaos") == old


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:40]),
        lambda path: path.write_bytes(b'{"name": "\xff"}'),
        lambda path: path.write_text(path.read_text().replace('noise": false', 'noise": true')),
        lambda path: path.unlink(),
    ],
)
def test_a_damaged_card_is_named_and_stops_no_other_model(registry, damage):
    write = copy_of(registry, corrects_steady_noise=False)
    card = install(registry, "ours", write).folder / "ours.card.json"
    damage(card)
    assert registry.model_set().chaos.name == "builtin-2-chaos"
    with pytest.raises(HubbubError, match=r"ours\.card\.json is damaged"):
        registry.get("ours", "chaos")
    with pytest.raises(HubbubError, match="A damaged model named 'ours'"):
        install(registry, "ours", copy_of(registry, "builtin-tags"))
    assert install(registry, "ours", write) == registry.get("ours", "chaos")
    damage(card)
    uninstall(registry, "ours")
    assert folders(registry) == []
