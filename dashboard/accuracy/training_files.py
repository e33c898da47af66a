"""A training's results as tables and a plot."""

from pathlib import Path

import msgspec
import polars as pl

from core.analysis.evaluation.evaluation import POOLED
from core.analysis.evaluation.metrics import metrics
from core.formats.output_folder import replace_files
from core.formats.table_writers import csv_bytes
from core.library.access.permissions import Permission
from core.library.study import Study
from core.models.card import Model
from core.training.lab.report import AgainstBaseline, Report
from dashboard.charts.palette import GROUP_COLOURS, Figure


def comparison_table(study: Study, model: Model, report: Report, comparison: AgainstBaseline) -> pl.DataFrame:
    """With the columns of metrics.csv, pooled first."""
    names = {family.id: family.name for family in study.families.all()}
    families = [POOLED, *(names.get(family_id, "(removed)") for family_id in comparison.family_ids)]
    return pl.DataFrame(
        {
            "task": model.card.task,
            "model": name,
            "family": family,
            "subset": comparison.subset,
            "n": int(matrix.sum()),
        }
        | {metric: float(value) for metric, value in metrics(matrix).items()}
        for name, matrices in ((model.name, comparison.trained), (report.baseline, comparison.baseline))
        for family, matrix in zip(families, [matrices.sum(0), *matrices], strict=True)
    ).fill_nan(None)


def ablation_table(report: Report) -> pl.DataFrame:
    return pl.DataFrame(msgspec.to_builtins(report.ablation))


def ablation_figure(report: Report) -> Figure:
    """Khante's Figure 4: the mean of the runs, with their range."""
    by_size, lines = ablation_table(report).group_by("share"), []
    for (column, name), colour in zip(
        (("weighted_f1", "Weighted F1"), ("macro_f1", "Macro F1")), GROUP_COLOURS, strict=False
    ):
        f1 = pl.col(column)
        points = by_size.agg(
            x=pl.col("examples").mean().round(),
            y=f1.mean(),
            up=f1.max() - f1.mean(),
            down=f1.mean() - f1.min(),
        ).sort("share")
        x, y, up, down = (points[part].round(3).to_list() for part in ("x", "y", "up", "down"))
        lines.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": name,
                "x": x,
                "y": y,
                "line": {"color": colour},
            }
            | {"error_y": {"type": "data", "array": up, "arrayminus": down, "thickness": 1}}
        )
    axes = {
        "xaxis": {"title": {"text": "Clips trained on"}, "type": "log", "tickvals": x, "tickformat": ",d"},
        "yaxis": {"title": {"text": "F1 on unseen families"}, "showgrid": True, "tickformat": ".3f"},
    }
    return {"data": lines, "layout": {"height": 300, "showlegend": True, **axes}}


def write_results(study: Study, model: Model, report: Report, folder: Path) -> list[str]:
    import plotly.io

    study.require(Permission.EXPORT)
    study.log("exported training results", model.name)
    names = [f"{model.name}-{ending}" for ending in ("metrics.csv", "ablation.csv", "ablation.html")]
    (metrics_name, ablation_name, plot_name), files = names, {}
    if comparison := report.comparison():
        files[metrics_name] = csv_bytes([comparison_table(study, model, report, comparison)])
    if report.ablation:
        files[ablation_name] = csv_bytes([ablation_table(report)])
        files[plot_name] = plotly.io.to_html(ablation_figure(report), default_height="300px").encode()
    replace_files(folder, f"training-{model.name}", files, names)
    return list(files) or ["nothing"]
