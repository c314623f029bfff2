"""Import a plugin file so that the code that runs is the code on disk, even in a long Python session."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from types import ModuleType

from choicebench.datasets.errors import InputError
from choicebench.learners.guards import held_values
from choicebench.learners.plugins.own_code import file_of, forget, has_changed, is_known, is_own, own_modules

PREFIX = "choicebench_plugin_"

_numbers = count()
_imported: dict[Path, PluginFile] = {}
_added_folders: set[str] = set()


@dataclass(frozen=True)
class PluginFile:
    """An imported file, and the user's modules that came with it."""

    module: ModuleType
    modules: dict[str, Path]  # all that it uses, itself included
    brought: dict[str, ModuleType]  # those that nothing had imported before
    values: list[dict[str, int]]  # of each of those, just after the import

    def is_as_imported(self) -> bool:
        """Whether its modules' variables are untouched, so that they carry nothing from an earlier fit."""
        return self.values == [held_values(module) for module in self.brought.values()]


def import_file(path: Path) -> PluginFile:
    """The file as it is on disk. It is executed again only if it, or one of its modules, has changed."""
    if not path.is_file():
        raise InputError(
            f"The plugin file {path} does not exist. Paths in a config are relative to the config."
        )
    known = _imported.get(path)
    if known is None or any(map(has_changed, known.modules.values())) or not known.is_as_imported():
        _unload_others(path)
        before = set(sys.modules)
        module = _execute(path)
        new = _own_modules_since(before)
        modules = own_modules([module.__name__, *new], packages=[module.__name__])
        brought = {name: sys.modules[name] for name in modules if name in new or name == module.__name__}
        _imported[path] = PluginFile(module, modules, brought, list(map(held_values, brought.values())))
    return _imported[path]


@contextmanager
def only_known_modules(folder: Path) -> Iterator[None]:
    """Refuse a module of this folder that is loaded by a computed name: an edit to it would rerun nothing."""
    before = set(sys.modules)
    yield
    for name, file in _own_modules_since(before).items():
        if file.is_relative_to(folder) and not is_known(file):
            _unload(name)  # so that the next cell is refused too
            raise InputError(f"{file} was loaded while the plugin ran. Import it at the top of the plugin.")


def _own_modules_since(before: set[str]) -> dict[str, Path]:
    found = {}
    for name in sys.modules.keys() - before:
        file = file_of(name)
        # A library may give a module that was there a second name, as `multiprocessing` does with the main one.
        if (
            file
            and is_own(file)
            and sys.modules[name].__name__ == name
            and not name.startswith("choicebench.")
        ):
            found[name] = file
    return found


def _unload_others(path: Path) -> None:
    """Python shares modules by name, so a plugin could get an edited neighbour's old code, or another folder's."""
    for other, known in list(_imported.items()):
        beside = {name for name, file in known.modules.items() if file.is_relative_to(other.parent)}
        has_edits = any(map(has_changed, known.modules.values()))
        names = set(known.modules if has_edits else known.brought)
        if has_edits or other == path or (other.parent != path.parent and len(beside) > 1):
            names |= beside
            del _imported[other]
            forget(known.modules[name] for name in names)
        for name in names - {known.module.__name__, "__main__"}:
            _unload(name)
    forget([path])


def _unload(name: str) -> None:
    sys.modules.pop(name, None)
    package, _, member = name.rpartition(".")
    if package in sys.modules:  # or `from package import member` would find it there
        vars(sys.modules[package]).pop(member, None)


def _execute(path: Path) -> ModuleType:
    folder = str(path.parent)
    if folder in _added_folders or folder not in sys.path:
        # After installed packages, and before the folders of earlier plugins.
        others = [entry for entry in sys.path if entry in _added_folders and entry != folder]
        sys.path[:] = [*(entry for entry in sys.path if entry not in _added_folders), folder, *others]
        _added_folders.add(folder)
    importlib.invalidate_caches()
    spec = importlib.util.spec_from_file_location(f"{PREFIX}{next(_numbers)}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Bytecode is checked by a file's size and whole seconds, so it can outlast a quick edit.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        spec.loader.exec_module(module)
    finally:
        sys.dont_write_bytecode = writes_none
    return module
