"""Everything in Hubbub that is not a screen."""

import os

__version__ = "0.1.0"

# These libraries report usage to their makers unless told otherwise before they load. Every process that
# runs any of Hubbub, a cluster's workers too, passes here first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
