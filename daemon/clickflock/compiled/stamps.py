"""Tells when a cached kernel is out of date.

Numba looks only at the kernel's own file. After an upgrade that changed a function or a constant that the
kernel imports, it would go on running the old code.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (clickflock(?!\.settings)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The source of a module, or nothing if there is none, and the names that it imports."""
    path = _ROOT / module.replace(".", "/")
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        if file.is_file():
            source, imported = file.read_text("utf-8"), []
            for package, names in _IMPORT.findall(source):
                imported.append(package)
                if (_ROOT / package.replace(".", "/")).is_dir():
                    imported += [f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names)]
            return source, imported
    return "", []


@cache
def source_stamp(module: str) -> bytes:
    """A hash of a module and of all that it imports from this package, directly or not."""
    modules = [module]
    for name in modules:
        modules += [other for other in dict.fromkeys(_read(name)[1]) if other not in modules]
    return hashlib.sha256("".join(_read(name)[0] for name in modules).encode()).digest()
