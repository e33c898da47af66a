"""What is wrong with a recorder's signal: none at all, too little, or too much."""

import numpy as np
import polars as pl

from core.data.records import Session
from core.formats.clock import time_in
from core.wording import dbfs_text, spoken_duration

GATED_SHARE, GATED_S = 0.5, 600  # of short silences; either is enough
# On an infant, quiet rooms lie at -73 to -46 dBFS and the wearer's voice at -35 to -12.
FAINT_FLOOR_DBFS, FAINT_MEDIAN_DBFS, FAINT_TOP_DBFS = -75, -68, -40
CLIPPED_SAMPLES_SHARE, CLIPPED_SEGMENTS_SHARE = 0.01, 0.05


def seconds(rows: pl.DataFrame) -> float:
    return float((rows["offset_s"] - rows["onset_s"]).sum())


def signal_flags(session: Session, segments: pl.DataFrame) -> list[str]:
    flags, kept = [], segments.filter(~pl.col("excluded"))
    if len(dead := segments.filter("no_signal")):
        since = time_in(session, max(dead["elapsed_s"][0], 0))
        flags.append(
            f"No signal for {spoken_duration(seconds(dead))}, first at {since}: that time is missing, "
            "not quiet. Check the microphone."
        )
    if len(levels := kept.filter(~pl.col("digital_silence"))["level_dbfs"]):
        floor, median, top = np.quantile(levels, [0.1, 0.5, 0.99])
        if top < FAINT_TOP_DBFS and (floor < FAINT_FLOOR_DBFS or median < FAINT_MEDIAN_DBFS):
            flags.append(
                "Too quiet: chaos and sounds will be missed. Its loud moments reach only "
                f"{dbfs_text(top)}, where a worn recorder's reach about {dbfs_text(-20)}. "
                "Check the gain, and that nothing covered the microphone."
            )
    silent_s = seconds(kept.filter("digital_silence"))
    if silent_s and silent_s >= min(GATED_S, GATED_SHARE * seconds(kept)):
        flags.append(
            f"Cuts out: {spoken_duration(silent_s)} of short silences counts as quiet. "
            "That is right for a recorder with a noise gate, and wrong for a loose contact."
        )
    clipped_s = seconds(kept.filter(pl.col("clipped_share") >= CLIPPED_SAMPLES_SHARE))
    if clipped_s and clipped_s >= CLIPPED_SEGMENTS_SHARE * seconds(kept):
        flags.append(
            f"Clipped: {spoken_duration(clipped_s)} is too loud for the recorder. Lower its gain next time."
        )
    return flags
