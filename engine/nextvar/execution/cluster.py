"""A Dask cluster behind the executor interface.

Pickles travel here between a client and its own workers, as all of Dask's traffic does; none is stored.
"""

import io
import logging
import pickle
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import Any
from weakref import WeakKeyDictionary

from distributed import Client

from nextvar.control import poll
from nextvar.errors import NextvarError, NextvarWarning, Option
from nextvar.execution.pool import POLL_SECONDS, Pool
from nextvar.execution.worker import check_version, run_task, version
from nextvar.orderings import plugins
from nextvar.problem.instance import Instance

CONNECT_SECONDS = 5
CENSUS_SECONDS = 2  # how long a count of the workers is trusted


class Cluster(Pool):
    """Sends tasks to a scheduler. An instance is sent once, and stays there while the client holds it."""

    def __init__(self, address: str) -> None:
        self.address = address
        if not address.strip():
            raise NextvarError(Option("scheduler"), " needs an address, such as tcp://127.0.0.1:8786")
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NextvarError(
                Option("scheduler", address), f": cannot reach a Dask scheduler: {error}"
            ) from None
        # Dask logs a traceback for each attempt to reconnect; the failed tasks give the user one message.
        self._levels = {
            log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))
        }
        for log in self._levels:
            log.setLevel(logging.CRITICAL)
        self._sent: WeakKeyDictionary[Instance, Any] = WeakKeyDictionary()
        try:
            self._check_workers()
        except NextvarError:
            self.shutdown()
            raise
        self._census = time.monotonic(), self._count_threads()
        if not self._census[1]:
            warnings.warn(f"{address} has no worker yet; waiting for one", NextvarWarning, stacklevel=1)

    def _check_workers(self) -> None:
        """Without nextvar's help, which they may lack. One that joins later checks itself in each task."""
        for worker, its in self._client.run(metadata.version, "nextvar", on_error="return").items():
            if not isinstance(its, OSError):  # it has just left
                check_version(worker, its if isinstance(its, str) else "missing", version())

    def _count_threads(self) -> int:
        return sum(self._client.nthreads().values())

    @property
    def workers(self) -> int:
        if time.monotonic() > self._census[0] + CENSUS_SECONDS and self._client.status == "running":
            with suppress(OSError):  # the tasks report a lost scheduler
                self._census = time.monotonic(), self._count_threads()
        return max(1, self._census[1])

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if self._client.status != "running":
            raise NextvarError(Option("scheduler", self.address), ": the connection was lost")
        packer = _Packer(partial(function, *args, **kwargs))
        instances = [self._send(instance) for instance in packer.instances]
        sources = pickle.dumps(plugins.loaded_sources())
        remote = self._client.submit(
            run_task, version(), sources, packer.packed, *instances, key=_key("task")
        )
        future: Future[T] = _Governed()
        future.add_done_callback(lambda _: remote.release())
        remote.add_done_callback(partial(self._settle, future))
        return future

    def _send(self, instance: Instance) -> Any:
        # A task, where scattered data would be lost for good with the worker that held it.
        if instance not in self._sent:
            self._sent[instance] = self._client.submit(
                pickle.loads, pickle.dumps(instance), key=_key("instance")
            )
        return self._sent[instance]

    def _settle[T](self, future: Future[T], remote: Any) -> None:
        with suppress(InvalidStateError):  # cancelled in the meantime
            if future.cancelled():
                return
            try:
                succeeded, outcome = pickle.loads(remote.result())
            except BaseException as error:  # whatever Dask raises, the task's own errors being in `outcome`
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                succeeded, outcome = (
                    False,
                    NextvarError(Option("scheduler", self.address), f": a task was lost: {cause}"),
                )
            if succeeded:
                future.set_result(outcome)
            else:
                future.set_exception(outcome)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()
        for log, level in self._levels.items():
            log.setLevel(level)


class _Governed[T](Future[T]):
    """A remote task cannot see the control, so whoever waits for it does."""

    def result(self, timeout: float | None = None) -> T:
        while timeout is None and not self.done() and not wait([self], POLL_SECONDS).done:
            poll()
        return super().result(timeout)


def _key(kind: str) -> str:
    return f"nextvar-{kind}-{uuid.uuid4().hex}"


class _Packer(pickle.Pickler):
    """Pickles a call with a number in the place of each instance."""

    def __init__(self, call: Callable[[], object]) -> None:
        buffer = io.BytesIO()
        super().__init__(buffer)
        self.instances: dict[Instance, int] = {}
        self.dump(call)
        self.packed = buffer.getvalue()

    def persistent_id(self, obj: object) -> int | None:
        return self.instances.setdefault(obj, len(self.instances)) if isinstance(obj, Instance) else None
