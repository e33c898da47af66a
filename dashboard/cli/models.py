"""`hubbub models`: see, get and choose models."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import HubbubError
from dashboard.cli.console import progress_bar, say, warn
from dashboard.cli.options import LibraryOption, StudyOption, open_library, open_study

if TYPE_CHECKING:
    from core.library.study import Study
    from core.library.upkeep.model_store import ModelStore
    from core.progress import StepProgress

app = typer.Typer(help="See, get and choose models.", no_args_is_help=True, rich_markup_mode=None)

KINDS = "chaos-cnn, yamnet, ast or ast-fast."
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="As `models list` gives it.")]
ModelOption = Annotated[str | None, typer.Option(metavar="NAME", help="Instead of the set's.")]


@app.command("list")
def list_models(library: LibraryOption = None, study: StudyOption = "main") -> None:
    """The installed models, and the published ones that are not."""
    from core.models.generations import with_newest_builtin
    from core.models.published.catalog import PUBLISHED
    from dashboard.models.model_text import DAY_HOURS, time_for_a_day
    from dashboard.models.switch_text import NEWER_MODELS

    opened = open_study(library, study)
    installed, in_use = opened.registry.installed(), opened.settings.model_names.values()
    rows = [("NAME", "TASK", "STATE", f"PER {DAY_HOURS} H", "TITLE")]
    withdrawn = opened.withdrawn_models(installed.values())
    for name, model in installed.items():
        state = "in use" if name in in_use else "installed"
        if name not in in_use and name in opened.settings.chosen_model_names.values():
            state = "switching to"
        if name in withdrawn:
            state += ", learnt from withdrawn audio"
        rows.append((name, model.card.task, state, time_for_a_day(model), model.card.title))
    rows += [
        (name, one.task, "not fetched", "", one.title)
        for name, one in PUBLISHED.items()
        if name not in installed
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    for problem in opened.registry.damaged().values():
        warn(problem)
    if opened.settings.next_model_names:
        warn(switch_status(opened))
    elif (newer := with_newest_builtin(opened.settings.model_names)) != opened.settings.model_names:
        warn(f"{NEWER_MODELS} See how they differ on the Models page, or run: {_use_command(opened, newer)}")


@app.command()
def show(name: NameArgument, library: LibraryOption = None) -> None:
    """A model's card: its figures, limits, data and licence."""
    from dashboard.models.model_text import card_sections

    model = _store(library).library.registry.installed().get(name)
    if model is None:
        raise HubbubError(f"No model named '{name}' is installed. See `hubbub models list`.")
    say(f"{name}: {model.card.title}")
    for title, lines in card_sections(model).items():
        say("\n  ".join([f"\n{title}", *lines]))


@app.command()
def fetch(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help=f"{KINDS} Default: the published set.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept the sizes and licences unasked.")] = False,
    library: LibraryOption = None,
) -> None:
    """Download published models from their makers. Run it again to resume."""
    from core.models.published.catalog import require_published
    from core.models.registry import MODEL_SETS

    store = _store(library)
    names = names or ["published"]
    wanted = [one for name in names for one in (MODEL_SETS[name].values() if name == "published" else [name])]
    offers, failed = [], []

    def attempt(name: str, step: Callable[[], object]) -> None:
        try:
            step()
        except HubbubError as error:
            failed.append(name)
            warn(error)

    def consider(name: str) -> None:
        require_published(name)
        if name in store.library.registry.installed():
            say(f"{name} is installed already.")
        else:
            offers.append(store.offer(name))
            say(offers[-1].terms)

    def download_next() -> None:
        offer = offers.pop(0)
        with _steps() as progress:
            needed_again = any(later.files == offer.files for later in offers)
            store.fetch(offer, keep_downloads=needed_again, progress=progress)
        say(f"Installed {offer.name}.")

    for name in dict.fromkeys(wanted):
        attempt(name, partial(consider, name))
    if offers and not yes:
        typer.confirm("Download?", abort=True)
    while offers:
        attempt(offers[0].name, download_next)
    if failed:
        raise HubbubError(f"Not installed: {', '.join(failed)}.")


@app.command("import")
def import_files(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=KINDS)],
    weights: Annotated[
        Path, typer.Option(metavar="PATH", help="The .h5 or .tflite file, or the folder of the AST's files.")
    ],
    scaler: Annotated[Path | None, typer.Option(metavar="PKL", help="For chaos-cnn; zipped or not.")] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: the kind.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace another model of that name.")] = False,
    library: LibraryOption = None,
) -> None:
    """Install a published model from local files."""
    with _steps() as progress:
        model = _store(library).import_files(kind, weights, scaler, name, replace=replace, progress=progress)
    say(f"Installed {model.name}: {model.card.title}. Read its card with: hubbub models show {model.name}")


@app.command()
def use(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SET] [NAME]...",
            help="builtin, builtin-2 and so on, published, or single models.",
        ),
    ] = None,
    chaos_model: ModelOption = None,
    tag_model: ModelOption = None,
    event_model: ModelOption = None,
    now: Annotated[
        bool,
        typer.Option("--now", help="Switch at once. A session that they have not scored has no results."),
    ] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Give up a switch that is under way.")] = False,
    library: LibraryOption = None,
    study: StudyOption = "main",
) -> None:
    """Choose a study's models. It switches once they have scored it, and keeps the earlier results."""
    from core.models.registry import NAMED_SETS
    from dashboard.models.switch_text import switch_in_words

    opened, is_named = open_study(library, study), bool(names or chaos_model or tag_model or event_model)
    if cancel and (is_named or now):
        raise HubbubError("--cancel takes no model and no --now. Give it alone.")
    if cancel:
        opened.switch.cancel()
        say(f"Study '{opened.name}' {switch_in_words(opened)}")
        return
    if not (is_named or (now and opened.settings.next_model_names)):
        raise HubbubError("Name a set (builtin or published) or a model. See `hubbub models list`.")
    registry, chosen = opened.registry, dict(opened.settings.chosen_model_names)
    # A script that is run again after an upgrade must not change the study's instrument.
    names = [opened.switch.builtin_generation() if name == "builtin" else name for name in names or []]
    for name in sorted(names, key=lambda name: name not in NAMED_SETS):
        if name in NAMED_SETS:
            chosen.update(NAMED_SETS[name].items())
        elif model := registry.installed().get(name):
            chosen[model.card.task] = name
        else:
            raise HubbubError(f"No set or model named '{name}' is installed. See `hubbub models list`.")
    models = registry.model_set(
        chaos=chaos_model or chosen["chaos"],
        tags=tag_model or chosen["tags"],
        events=event_model or chosen["events"],
    )
    opened.use_models(models)
    left_out = opened.switch.finish_now() if now else []
    say(f"Study '{opened.name}' {switch_in_words(opened)}")
    if left_out:
        warn(f"Without results until they are scored: {', '.join(session.title for session in left_out)}.")
    if opened.jobs.time_left_s():
        say("A running dashboard starts on it now. Otherwise run: hubbub work")
    elif opened.settings.next_model_names:
        warn(switch_status(opened))


@app.command()
def remove(name: NameArgument, library: LibraryOption = None) -> None:
    """Delete a model that no study uses."""
    _store(library).remove(name)
    say(f"Removed {name}.")


def switch_status(study: Study) -> str:
    """Of a study that is switching: how far it is, and what an admin can do."""
    from core.models.registry import set_title
    from dashboard.models.switch_text import stuck_lines

    settings, command = study.settings, _use_command(study, {})
    lines = [
        f"Study '{study.name}' still shows the results of {set_title(settings.model_names)}, and has not "
        f"yet switched to {set_title(settings.chosen_model_names)}."
    ]
    try:
        if rescoring := study.switch.pending():
            lines.append(f"Sessions scored again: {len(rescoring.done):,} of {rescoring.total:,}.")
        if rescoring and rescoring.stuck:
            lines += [
                "It is held up by:",
                *(f"  {line}" for line in stuck_lines(rescoring.stuck)),
                "Once the cause is mended, run: hubbub work --retry",
                f"To switch without their results: {command} --now",
            ]
    except HubbubError as error:
        lines.append(str(error))
    return "\n".join([*lines, f"To stay as it is: {command} --cancel"])


def _use_command(study: Study, names: dict[str, str]) -> str:
    from core.models.registry import set_title

    words = ["hubbub models use", *set_title(names).replace(",", "").split()]
    return " ".join(words if study.name == "main" else [*words, f'--study "{study.name}"'])


def _store(library: Path | None) -> ModelStore:
    from core.library.upkeep.model_store import ModelStore
    from dashboard.models.model_text import demo_sounds

    return ModelStore(open_library(library), demo_sounds)


@contextmanager
def _steps() -> Iterator[StepProgress]:
    """A bar for each step in turn, or a line for a step of unknown length."""
    bars: dict[str, Callable[[float], None]] = {}

    def report(step: str, done: int, total: int | None) -> None:
        if step not in bars:
            bars.clear()
            open_bar.close()
            if not total:
                warn(f"{step}...")
                return
            bars[step] = open_bar.enter_context(progress_bar(step))
        bars[step](done / (total or 1))

    with ExitStack() as open_bar:
        yield report
