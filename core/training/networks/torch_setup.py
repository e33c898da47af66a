"""Where and how torch runs."""

import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def quieten_transformers() -> None:
    """It would draw its own progress bars, and list the weights of the heads that are not used."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()


def has_fast_bfloat16() -> bool:
    """bfloat16 trains about 1.5 times as fast on CPUs that have it, and far slower on the others."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=device().type == "cpu" and has_fast_bfloat16())
