"""Starts and stops serving this process's BLAS and cuBLAS calls."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType

from ._library import Text, call, call_for_text, cublas_names

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any

_lock = threading.RLock()
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


class _State:
    """A state of the process. This one is how it began: on if the library is preloaded."""

    def __init__(self, settings: dict[str, object]) -> None:
        self.settings = settings
        self._previous = self

    def _apply(self) -> None:
        call("disable", ctypes.c_bool(True))

    def __exit__(self, *_: object) -> None:
        _switch_to(self._previous)


class Enabled(_State):
    """What enable() returns. In a `with`, it restores at the end what was in force before."""

    def __init__(self, settings: dict[str, object]) -> None:
        super().__init__(settings)
        self.libraries: list[str] = []
        """Those whose calls now reach fastgemm. Later imports join them."""

    def _apply(self) -> None:
        given = [pair for pair in self.settings.items() if pair[1] is not None]
        words = [_spelled(word) for pair in given for word in pair]
        call("enable", (ctypes.c_char_p * (len(words) + 1))(*words))

    def __repr__(self) -> str:
        names = ", ".join(os.path.basename(path) for path in self.libraries)
        return f"fastgemm is attached to {names or 'nothing yet; later imports will be'}"

    def __enter__(self) -> Enabled:
        return self


class _Disabled(_State):
    def _apply(self) -> None:
        call("disable", ctypes.c_bool(False))

    def __repr__(self) -> str:
        return "fastgemm is off"

    def __enter__(self) -> None:
        return None


_current = _State({})


def _load_what_torch_puts_off() -> None:
    """PyTorch loads cuSOLVER at its first use, in a way that no import hook sees."""
    package = getattr(sys.modules.get("torch"), "__file__", None)
    if package is not None and "torch._C" in sys.modules:
        with contextlib.suppress(OSError):  # a build without CUDA has none
            ctypes.CDLL(os.path.join(os.path.dirname(package), "lib", "libtorch_cuda_linalg.so"))


def _attach() -> None:
    with _lock:
        if isinstance(_current, Enabled):
            cublas_names()
            _current.libraries = call_for_text("attach").splitlines()


class _AttachingLoader(ExtensionFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = super().create_module(spec)
        _attach()
        return module

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _attach()


class _Finder:
    """Stands before Python's own finder, and attaches each extension module as it is loaded."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname == "torch.linalg":
            _load_what_torch_puts_off()
            _attach()
        spec = PathFinder.find_spec(fullname, path, target)
        if spec is not None and type(spec.loader) is ExtensionFileLoader:
            spec.loader = _AttachingLoader(spec.loader.name, spec.loader.path)
        return spec


def _spelled(value: object) -> bytes:
    if isinstance(value, (list, tuple, set)):
        return b",".join(map(_spelled, value))
    return os.fsencode(str(int(value) if isinstance(value, bool) else value))


def _switch_to(state: _State) -> _State:
    """Returns the state that it has left, without that one's own past."""
    global _current
    with _lock:
        state._apply()
        previous, _current = _current, state
        # A new list, since another thread's import may be going through the old one.
        finders: list[Any] = [finder for finder in sys.meta_path if finder is not _Finder]
        if isinstance(state, Enabled):
            if PathFinder in finders:
                finders.insert(finders.index(PathFinder), _Finder)
            _load_what_torch_puts_off()
        sys.meta_path = finders
        _attach()
        return type(previous)(previous.settings)


def enable(**settings: object) -> Enabled:
    """Serves this process's BLAS and cuBLAS products, as `fastgemm run` would.

    Each keyword is a setting without its FASTGEMM_, as in `enable(log=True, math="strict")`. Those
    left out come from the environment. A second call replaces the first one's settings.
    """
    state = Enabled(settings)
    state._previous = _switch_to(state)
    return state


def disable() -> contextlib.AbstractContextManager[None]:
    """Gives every call back to the program's own libraries; in a `with`, only until its end."""
    state = _Disabled({})
    state._previous = _switch_to(state)
    return state


def summary() -> str:
    """The calls that came while fastgemm was enabled: where they ran, and why."""
    with _lock:
        return Text(call_for_text("summary"))
