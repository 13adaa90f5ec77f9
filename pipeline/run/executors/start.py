"""Starts the executor that the settings ask for, when the stages are not to run in this process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors import Executor
from samehand.pipeline.run.executors.dask import DaskExecutor
from samehand.pipeline.run.executors.zeromq import ZeroMQExecutor


@contextmanager
def start_workers(engine: Engine) -> Iterator[tuple[Executor, ZeroMQExecutor]]:
    """The executor to use, and the local workers, which a cluster needs too."""
    with closing(ZeroMQExecutor(engine)) as local:
        if not engine.settings.cluster:
            yield local, local
            return
        with closing(DaskExecutor(engine, local)) as cluster:
            yield cluster, local
