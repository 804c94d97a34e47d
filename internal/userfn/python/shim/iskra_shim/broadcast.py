"""Broadcast values, which reach the workers through files so that plans stay small.

The program removes a broadcast's file once it has dropped the broadcast. For each function that reads the value, the
server holds a hard link to the file, whose name adds a suffix, so a view or a registered function keeps working.
"""

import contextlib
import functools
import glob
import os
import pickle
import tempfile
import threading
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

MAX_LOADED = 16
# The values that this process has read, by path, with the least recently used first.
loaded: dict[str, Any] = {}
loading = threading.RLock()
pickling = threading.local()


def names_of(path: str) -> list[str]:
    return glob.glob(glob.escape(path) + "*")


def load(path: str) -> Any:
    for name in names_of(path):
        try:
            file = open(name, "rb")
        except FileNotFoundError:  # its holder has just let go
            continue
        with file:
            return pickle.load(file)
    raise FileNotFoundError(f"The broadcast {path} was destroyed.")


def load_once(path: str) -> Any:
    with loading:
        if path in loaded:
            loaded[path] = loaded.pop(path)
            return loaded[path]
        for age, old in enumerate(reversed(list(loaded)), 1):
            if age >= MAX_LOADED or not os.path.exists(old):
                del loaded[old]
        return loaded.setdefault(path, load(path))


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def remove_unless_forked(path: str, owner: int) -> None:
    if os.getpid() == owner:
        remove(path)


class Broadcast:
    __class_getitem__ = classmethod(types.GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, path: str) -> None:
        self.path = path
        # Only the original has one, and not its unpickled copies.
        self.removal: weakref.finalize[..., Broadcast] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        note([self])
        return Broadcast, (self.path,)

    @functools.cached_property
    def value(self) -> Any:
        return load(self.path) if self.removal else load_once(self.path)

    def unpersist(self, blocking: bool = False) -> None:
        vars(self).pop("value", None)

    def destroy(self, blocking: bool = False) -> None:
        self.unpersist()
        for name in names_of(self.path):
            remove(name)


def create(folder: str, dump: Callable[[Any], None]) -> Broadcast:
    with tempfile.NamedTemporaryFile(dir=folder, prefix="broadcast-", suffix=".value", delete=False) as file:
        dump(file)
    broadcast = Broadcast(file.name)
    # On a file system without hard links, the file stays.
    with contextlib.suppress(OSError):
        os.link(file.name, file.name + ".trial")
        os.remove(file.name + ".trial")
        broadcast.removal = weakref.finalize(broadcast, remove_unless_forked, file.name, os.getpid())
        broadcast.removal.atexit = False  # type: ignore[misc]
    return broadcast


@contextlib.contextmanager
def noting() -> Iterator[list[Broadcast]]:
    """Gives the broadcasts that are pickled in the block. The caller keeps them for as long as the pickle."""
    outer, pickling.noted = getattr(pickling, "noted", None), []
    try:
        yield pickling.noted
    finally:
        pickling.noted = outer


def note(broadcasts: list[Broadcast]) -> None:
    noted = getattr(pickling, "noted", None)
    if noted is not None:
        noted += broadcasts
        return
    for broadcast in broadcasts:
        if broadcast.removal:
            broadcast.removal.detach()  # nothing tells how long this copy lasts
