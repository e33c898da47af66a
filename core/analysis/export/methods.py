"""What made an export: as facts for a program, and as a paragraph for a paper."""

from datetime import UTC, datetime
from typing import Any

from core import __version__
from core.analysis.estimates.clips import random_clips
from core.analysis.evaluation.judging import ENOUGH_LABELS
from core.analysis.evaluation.validation import validation_status
from core.analysis.export.shared import CAUTION
from core.analysis.provenance import SIMULATED
from core.analysis.summaries.dictionary import SMOOTHING
from core.analysis.summaries.selection import Scope
from core.data.tasks import LABEL_TASKS
from core.data.vocabulary import LOUDEST_QUIET_DBFS, QUIET_DBFS
from core.library.study import Study

PAPERS = (
    "Khante, P., Thomaz, E., and de Barbaro, K. (2023). Auditory chaos classification in real-world "
    "environments. Frontiers in Digital Health.",
    "Khan, M. N. H., Li, J., McElwain, N. L., Hasegawa-Johnson, M., and Islam, B. (2024). Sound tagging in "
    "infant-centric home soundscapes.",
)
ESTIMATION_PAPERS = (
    "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I., and Zrnic, T. (2023). Prediction-powered "
    "inference. Science.",
    "Pustejovsky, J. E., and Tipton, E. (2018). Small-sample methods for cluster-robust variance estimation "
    "and hypothesis testing in fixed effects models. Journal of Business & Economic Statistics.",
)


def about(study: Study, scope: Scope, *, with_estimates: bool = False) -> dict[str, Any]:
    cards = [model.card for model in study.models.models]
    others = {card.citation for card in cards if card.citation and not card.citation.startswith("Khante")}
    return {
        "hubbub_version": __version__,
        **_origin(study),
        "simulated": study.settings.simulated,
        "validation": validation_status(study),
        "models": {
            card.task: {
                "name": card.name,
                "front_end": card.front_end,
                "sha256": card.weights,
                "licence": card.licence,
            }
            | ({"thresholds": card.thresholds} if card.thresholds else {})
            for card in cards
        },
        "settings": {
            "daytime_start_hour": scope.start_hour,
            "daytime_end_hour": scope.end_hour,
            "minimum_hours": scope.minimum_hours,
            "without": [str(flag.name).lower() for flag in scope.omitted],
            "quiet_below_dbfs": QUIET_DBFS,
            "quiet_follows_floor": study.models.chaos.card.quiet_follows_floor,
        },
        "methods": methods_paragraph(study, scope, with_estimates=with_estimates),
        "references": [*PAPERS, *ESTIMATION_PAPERS * with_estimates, *sorted(others)],
    }


def _origin(study: Study) -> dict[str, Any]:
    """A freeze's export says nothing of today, so that it is the same on any day."""
    freeze = study.freeze
    since = {"frozen_with": freeze.hubbub_version, "losses": freeze.losses} if freeze else {}
    if study.disclosure:
        return {"shared": True, **since}
    if freeze:
        frozen_at = freeze.created_at.isoformat(timespec="seconds")
        return {"study": study.name, "freeze": freeze.name, "frozen_at": frozen_at, **since}
    return {"exported_at": datetime.now(UTC).isoformat(timespec="seconds"), "study": study.name}


def origin_in_words(facts: dict[str, Any]) -> str:
    """From `about`, to open an export's README."""
    if facts.get("shared"):
        words = f"Study under pseudonyms, exported by Hubbub {__version__} for sharing. {CAUTION}"
    else:
        when = f"at {facts.get('exported_at')}"
        if "freeze" in facts:
            when = f"from the freeze '{facts['freeze']}' of {facts['frozen_at']}"
        words = f"Study '{facts['study']}', exported by Hubbub {__version__} {when}."
    if facts.get("frozen_with", __version__) != __version__:
        words += f" It was frozen with Hubbub {facts['frozen_with']}: see the changelog for what differs."
    return f"{words} {facts.get('losses', '')}".rstrip()


def methods_paragraph(study: Study, scope: Scope, *, with_estimates: bool = False) -> str:
    chaos, tags, events = (f"{model.card.title} ({model.name})" for model in study.models.models)
    capped = " Segments of steady noise alone were capped at low chaos."
    corrected = capped if study.models.chaos.card.corrects_steady_noise else ""
    quiet = f"{QUIET_DBFS} dBFS"
    if study.models.chaos.card.quiet_follows_floor:
        quiet += f" (up to {LOUDEST_QUIET_DBFS} dBFS for a recorder with a high noise floor)"
    context = study.models.tags.card.tv_context
    tv = f" TV was judged over {context.window_s} s, and its voices were not counted." if context else ""
    simulated = f"{SIMULATED}. " if study.settings.simulated else ""
    return (
        f"{simulated}Recordings were scored with Hubbub {__version__}. Every 5 s was classified as no, "
        f"low, medium or high auditory chaos, on the scale of Khante et al. (2023), by {chaos}.{corrected} "
        "Every 4 s was scored for the seven classes of household sound of Khan et al. (2024) by "
        f"{tags}; a class counted as present when its score reached the model's threshold, and white "
        f"noise below {quiet} counted as quiet.{tv} Infant crying was detected by {events}. Volume "
        f"is in dB relative to the recorder's full scale. Measures of days and families cover {scope}, on "
        "each family's local clock, weighted by seconds. Rejected sessions, excluded time, time without "
        "signal from the microphone, and time that an earlier session of the family also recorded did not "
        "count. Household high chaos was high chaos in which no infant crying was detected. "
        f"{SMOOTHING} {validation_status(study)}.{_estimation(study) if with_estimates else ''}"
    )


def _estimation(study: Study) -> str:
    text = (
        " A family's time was pooled within each group and visit or age. Means, differences, changes and "
        "slopes come from a linear mixed model with a random intercept for each family (REML), with 95% "
        "intervals from the CR2 cluster-robust variance over families and Satterthwaite's degrees of "
        "freedom (Pustejovsky and Tipton, 2018), not adjusted for multiple comparisons. Between-day "
        "reliability is the one-way intraclass correlation."
    )
    chaos, tags = (len(random_clips(study, task)) for task in LABEL_TASKS)
    if max(chaos, tags) < ENOUGH_LABELS:
        return f"{text} There were too few random labels to correct the estimates for the models' errors."
    return (
        f"{text} Corrected estimates use prediction-powered inference (Angelopoulos et al., 2023), with "
        f"those of the study's randomly drawn clips ({chaos:,} labelled for chaos or crying and {tags:,} for "
        "sounds, none used to train the models) that lay in the counted time. Each session's figure was "
        "recalibrated by a regression of the labels on the model's answers, and the residuals were added "
        "back within each group and visit, weighted by the inverse of the rate at which their sessions had "
        "been sampled, as estimated from where the clips fell. The intervals hold the uncertainty of both "
        "families and labels, and treat the first coder's label as the truth."
    )
