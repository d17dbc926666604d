"""Run decoders in a child process, so that one that hangs or crashes costs a single file."""

import gc
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from memory_schema.errors import first_line
from ray_jobs.failures import Unreadable

ItemT = TypeVar("ItemT")

# How many items the child may run ahead, which is what lets decoding overlap inference.
_QUEUE_ITEMS = 12
_MAX_POOL_SIZE = 8


class DecoderProcess:
    def __init__(self, deadline_s: float) -> None:
        self._deadline_s = deadline_s
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def stream(self, produce: Callable[..., Iterator[ItemT]], *arguments: Any) -> Generator[ItemT]:
        """Yield what the generator yields in the child, which has the deadline for each item."""
        process, connection = self._child or self._start()
        finished = False
        try:
            connection.send((produce, arguments))
            while not finished:
                if not connection.poll(self._deadline_s):
                    reason = f"the decoder made no progress for {self._deadline_s:g} s"
                    raise Unreadable(reason, lasting=False)
                finished, item = connection.recv()
                if not finished:
                    yield item
                elif item is not None:
                    raise item
        except (EOFError, OSError):
            reason = f"the decoder crashed (exit status {process.wait()})"
            raise Unreadable(reason, lasting=False) from None
        finally:
            if not finished:
                self.close()

    def last(self, produce: Callable[..., Iterator[Any]], *arguments: Any) -> Any:
        """Return the generator's last item; the earlier ones are heartbeats."""
        *_, item = self.stream(produce, *arguments)
        return item

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        # Not multiprocessing's spawn: that would run the user's main script a second time.
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve({theirs.fileno()})"],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        self._child = process, Connection(ours.detach())
        return self._child

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            self._child = None
            process.kill()
            process.wait()
            connection.close()


class DecoderPool:
    """Decoder processes that several threads share. Each starts when it is first needed."""

    def __init__(self, deadline_s: float) -> None:
        self.size = min(max(os.cpu_count() or 1, 2), _MAX_POOL_SIZE)
        self._all = [DecoderProcess(deadline_s) for _ in range(self.size)]
        self._idle: queue.LifoQueue[DecoderProcess] = queue.LifoQueue()
        for decoder in self._all:
            self._idle.put(decoder)

    def last(self, produce: Callable[..., Iterator[Any]], *arguments: Any) -> Any:
        decoder = self._idle.get()
        try:
            return decoder.last(produce, *arguments)
        finally:
            self._idle.put(decoder)

    def close(self) -> None:
        for decoder in self._all:
            decoder.close()


def serve(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    connection = Connection(descriptor)
    outbox: queue.Queue[tuple[bool, object]] = queue.Queue(_QUEUE_ITEMS)

    def send_forever() -> None:
        try:
            while True:
                connection.send(outbox.get())
        except OSError:
            os._exit(0)

    threading.Thread(target=send_forever, daemon=True).start()
    while True:
        try:
            produce, arguments = connection.recv()
        except (EOFError, OSError):
            return
        # A closed file keeps its decoder's frames in a cycle that is too small to prompt Python.
        # Freezing what is left makes the next search quick.
        gc.collect()
        gc.freeze()
        try:
            for item in produce(*arguments):
                outbox.put((False, item))
            outbox.put((True, None))
        except Unreadable as error:
            outbox.put((True, error))
        except Exception as error:
            cause = getattr(error, "strerror", None) or first_line(error)
            failure = Unreadable(f"cannot be read: {cause}", lasting=False)
            failure.add_note(traceback.format_exc())
            outbox.put((True, failure))
