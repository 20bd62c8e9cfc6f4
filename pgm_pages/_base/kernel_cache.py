"""numba's cache on disk, made quick to open, and such that no fault in it fails a run."""

import logging
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_LOG = logging.getLogger("pgm_pages.compiling")


class KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own would first import its whole compiler, which machine code does not need."""
        rtsys.initialize(context)
        try:
            found = self._load_overload(signature, context)
        except Exception:  # whatever an empty or damaged file causes
            found = None
            with suppress(OSError):
                self.flush()
        if found is None:
            _LOG.info("Compiling for this machine, which only the first run has to do...")
        return found

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):  # the next run will compile it again
            super().save_overload(signature, code)
