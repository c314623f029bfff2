"""Which files are a plugin's own, and a hash of them that comments, docstrings, messages and layout leave alone."""

import ast
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from inspect import isclass, isfunction, ismodule
from pathlib import Path

from choicebench.datasets.cache import digest

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()  # pyenv and uv put links on the way to it

_as_imported: dict[Path, Source] = {}  # each file as it was when this process first met it


@dataclass(frozen=True)
class Source:
    """What is read from one file."""

    code_hash: str
    imports: tuple[str, ...]  # modules, or members that may be modules; relative ones start with dots
    words: frozenset[str]  # its names and texts


def own_modules(start: Iterable[str], packages: Iterable[str] = ()) -> dict[str, Path]:
    """The user's modules that these modules load, at once or later, and their files.

    Installed libraries are not the user's, except for the top-level `packages`.
    """
    found: dict[str, Path] = {}
    pending, seen, packages = list(start), set(), set(packages)
    while pending:
        name = pending.pop()
        if name in seen or not name or name.startswith("choicebench."):
            continue
        seen.add(name)
        pending.append(name.rpartition(".")[0])  # a package runs before its modules
        path = file_of(name)
        if path and (is_own(path) or name.partition(".")[0] in packages):
            found[name] = path
            pending += _loaded_by(name, path)
    return found


def is_own(path: Path) -> bool:
    """Whether a file lies outside Python's library and the installed packages."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not (is_installed or path.resolve().is_relative_to(STANDARD_LIBRARY))


def file_of(module: str) -> Path | None:
    """A module's Python file. Nothing is imported to find it."""
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__dict__", {}).get("__file__")
    else:
        origin = getattr(_spec_of(module), "origin", None)
    if isinstance(origin, str) and origin.endswith(".py") and Path(origin).exists():
        return Path(origin).resolve()
    return None


def as_imported(path: Path) -> Source:
    """A file's content at the time when its code was loaded."""
    if path not in _as_imported:
        _as_imported[path] = _parsed(path.read_bytes())
    return _as_imported[path]


def is_known(path: Path) -> bool:
    """Whether a file counts toward some plugin's identity."""
    return path in _as_imported


def forget(files: Iterable[Path]) -> None:
    """For files that are about to be imported again."""
    for path in files:
        _as_imported.pop(path, None)


def hash_on_disk(path: Path) -> str | None:
    """The hash of a file's code as it is now; None if it is gone or broken."""
    try:
        return _parsed(path.read_bytes()).code_hash
    except OSError, SyntaxError:
        return None


def has_changed(path: Path) -> bool:
    """Whether a file's code differs from what was loaded."""
    return path not in _as_imported or hash_on_disk(path) != _as_imported[path].code_hash


def without_docstrings(source: bytes) -> ast.Module:
    """A file's syntax tree, which holds neither comments nor layout, less its docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            node.body = node.body[1:] or [ast.Pass()]
    return tree


def _loaded_by(module: str, path: Path) -> Iterator[str]:
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for name in as_imported(path).imports:
        try:
            yield importlib.util.resolve_name(name, package)
        except ImportError:  # a relative import that cannot work
            continue
    # Whatever way they were imported in, modules and their members end up among the module's names.
    for value in list(getattr(sys.modules.get(module), "__dict__", {}).values()):
        if ismodule(value):
            yield value.__name__
        elif isclass(value) or isfunction(value):
            yield value.__module__


def _spec_of(module: str) -> ModuleSpec | None:
    package = module.rpartition(".")[0]
    try:
        if not package:
            return importlib.util.find_spec(module)
        folders = getattr(_spec_of(package), "submodule_search_locations", None)
        return PathFinder.find_spec(module, list(folders)) if folders else None
    except ImportError, KeyError, ValueError:
        return None


@cache
def _parsed(source: bytes) -> Source:
    tree = without_docstrings(source)
    imports: list[str] = []
    words: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                imports += [alias.name for alias in names]
            case ast.ImportFrom(module, names, level):
                prefix = "." * level + (f"{module}." if module else "")
                imports += [prefix + alias.name for alias in names]
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"), [ast.Constant(str(name))]
            ):
                imports.append(name)
            case ast.Raise(ast.Call() as error):
                error.args = [argument for argument in error.args if not _is_text(argument)]
            case ast.Assert():
                node.msg = None
            case ast.alias(word) | ast.Attribute(attr=word) | ast.Constant(str(word)):
                words.add(word)
    return Source(digest(ast.unparse(tree)), tuple(imports), frozenset(words))


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
