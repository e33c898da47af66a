"""The same scoring on a Dask cluster. Workers read audio and return scores, and write nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from core.audio.chunk import CHUNK_S
from core.errors import HubbubError
from core.extras import require_extra
from core.scoring.pipeline import Scorer

if TYPE_CHECKING:
    from distributed.deploy import Cluster

CONNECT_TIMEOUT_S = 15
MIN_WIDTH = 8  # a batch system may grant the workers only after we have started


# In quotes, so that its signature can be read without Dask.
@contextmanager
def cluster_scorer(address: "str | Cluster", chunk_s: int = CHUNK_S) -> Iterator[Scorer]:  # noqa: UP037
    """The workers need this version of Hubbub, and the audio and models at the same paths."""
    require_extra("cluster", "distributed")
    from distributed import Client, WorkerPlugin

    class OneThreadEach(WorkerPlugin):
        name = "hubbub-one-thread-each"

        def setup(self, worker: object) -> None:
            import numpy  # noqa: F401 - its BLAS must be loaded to be limited

            threadpool_limits(1)

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HubbubError(
            f"No Dask scheduler answers at {address}. Check the address and that it runs."
        ) from error
    with client:
        client.register_plugin(OneThreadEach())
        width = max(sum(client.nthreads().values()), MIN_WIDTH)
        yield Scorer(client.get_executor(pure=False), width, remote=True, chunk_s=chunk_s)
