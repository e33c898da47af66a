"""What pages and commands both say about switching a study's models."""

from core.library.sessions.switching import Rescoring, Stuck
from core.library.study import Study
from core.models.registry import NEWEST_BUILTIN, set_title
from core.wording import count_text
from dashboard.models.model_text import scoring_outlook

NEWER_MODELS = (
    f"Newer built-in models are available: {NEWEST_BUILTIN}. "
    "This study keeps its own until an admin switches it."
)
_NAMED_STUCK = 20


def switch_outlook(study: Study, rescoring: Rescoring) -> str:
    """What is ahead, before a switch or as it starts."""
    sentences = []
    if sessions := [*rescoring.waiting, *(one.session for one in rescoring.failed)]:
        sentences += [
            scoring_outlook(study.results.time_to_score_s(sessions, rescoring.models)),
            f"Until it is done, everyone sees the results of {set_title(study.settings.model_names)}.",
        ]
    if rescoring.without_audio:
        sentences.append(
            f"{count_text(len(rescoring.without_audio), 'session')} cannot be scored again, as the audio is "
            "gone. No results are left out unless an admin says so."
        )
    return " ".join(sentences) or scoring_outlook(0)


def switch_in_words(study: Study) -> str:
    """To follow the study's name, once models have been chosen."""
    study = study.holding_models(study.switch.settings)
    if rescoring := study.switch.pending():
        return f"is switching to: {set_title(rescoring.models.names)}. {switch_outlook(study, rescoring)}"
    seconds = study.results.time_to_score_s(study.sessions.all(), study.models)
    return f"now uses: {set_title(study.settings.model_names)}. {scoring_outlook(seconds)}"


def stuck_lines(stuck: list[Stuck]) -> list[str]:
    lines = [f"{one.session.title}. {one.reason}" for one in stuck[:_NAMED_STUCK]]
    return [*lines, f"And {len(stuck) - _NAMED_STUCK:,} more."] if len(stuck) > _NAMED_STUCK else lines
