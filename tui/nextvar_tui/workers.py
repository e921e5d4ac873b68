"""Background work, as Textual workers that end in a message. What they publish on the way is polled."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from textual.dom import DOMNode
from textual.message import Message
from textual.worker import Worker

from nextvar.control import Cancelled, Control

# Not the loop's own pool, which has as few as five threads, and which the loop waits for when it closes.
_THREADS = ThreadPoolExecutor(64, "worker")


@dataclass
class Failed(Message):
    """Unless someone stops it on its way up, the app shows it in a dialog."""

    error: Exception


@dataclass
class Done[T](Message):
    """The end of work that needs no message of its own."""

    result: T
    then: Callable[[T], object]


def start[T](
    node: DOMNode,
    work: Callable[[], T],
    ended: Callable[[T], Message] | None = None,
    failed: Callable[[Exception], Message] = Failed,
    *,
    cancel: Callable[[], object] | None = None,
    replacing: str = "",
) -> Worker[None]:
    """Run `work` on a thread, and post `ended` or `failed` to the node.

    Cancelling the worker, as the node's removal does, ends the work at its next `poll` and posts nothing.
    Work that has a control of its own gives `cancel`. A worker cancels the node's others of the same
    `replacing` name.
    """
    control = Control()

    def governed() -> T:
        with control.governing():
            return work()

    async def supervise() -> None:
        try:
            result = await asyncio.get_running_loop().run_in_executor(_THREADS, governed)
        except asyncio.CancelledError:
            (cancel or control.cancel)()
            raise
        except Cancelled:
            pass
        except Exception as error:
            node.post_message(failed(error))
        else:
            if ended:
                node.post_message(ended(result))

    return node.run_worker(supervise, group=replacing or "default", exclusive=bool(replacing))


def background[T](
    node: DOMNode, work: Callable[[], T], then: Callable[[T], object], replacing: str = ""
) -> None:
    """Run `work` on a thread, and `then`, which may be a coroutine function, on the app's."""
    start(node, work, lambda result: Done(result, then), replacing=replacing)
