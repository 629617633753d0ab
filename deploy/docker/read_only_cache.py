"""Lets Numba read the kernels that were cached beside the code, where nothing can be written.

Numba's own locators pass over a folder that they cannot write to, and importing a kernel fails when none is
left. The image names this one in NUMBA_CACHE_LOCATOR_CLASSES. A kernel that is not cached is compiled in
memory.
"""

from numba.core.caching import Cache, InTreeCacheLocator


class Locator(InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        pass


# A locator has no way to decline a write, and a failed one would be raised in the kernel's caller.
Cache.save_overload = lambda *_: None
