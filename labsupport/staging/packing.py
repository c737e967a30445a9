"""From a notebook's function to the zip that Lambda runs."""

import ast
import inspect
import io
import textwrap
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

MODULE = "lambda_function"
Code = Callable[..., Any] | str


@dataclass(frozen=True)
class Source:
    """A module's text, and the function in it that is to be called."""

    text: str
    entry: str

    @classmethod
    def of(cls, code: Code, include: Iterable[Callable[..., Any]] = ()) -> "Source":
        """A function travels alone: the rest of the notebook stays behind, unless included."""
        if isinstance(code, str):
            return cls("\n\n".join([*map(_text_of, include), textwrap.dedent(code)]), "handler")
        return cls("\n\n".join(map(_text_of, [*include, code])), code.__name__)

    @property
    def has_gap(self) -> bool:
        """Whether a starter's `...` is still there."""
        return any(
            isinstance(node, ast.Expr) and getattr(node.value, "value", None) is ...
            for node in self._nodes()
        )

    @property
    def imports(self) -> set[str]:
        names = set()
        for node in self._nodes():
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                names.add(node.module)
        return {name.partition(".")[0] for name in names}

    def zipped(self, helpers: Mapping[str, str]) -> bytes:
        """With those of the helper modules that it imports. The same text gives the same bytes."""
        modules = {name: helpers[name] for name in sorted(self.imports & helpers.keys())}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, text in (modules | {MODULE: self.text}).items():
                archive.writestr(readable_member(f"{name}.py"), text)
        return buffer.getvalue()

    def _nodes(self) -> Iterable[ast.AST]:
        try:
            return ast.walk(ast.parse(self.text))
        except SyntaxError:
            return ()  # Lambda reports it, at the first invocation


def readable_member(name: str) -> zipfile.ZipInfo:
    """One that Lambda may read, and that is the same on every system and day."""
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = 3, 0o644 << 16
    return member


def _text_of(function: Callable[..., Any]) -> str:
    if not getattr(function, "__name__", "").isidentifier():
        raise TypeError(
            "Pass a function made with `def`, by its name and without calling it, not "
            f"{function!r}."
        )
    try:
        return textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        raise TypeError(
            f"The text of {function.__name__} cannot be read. Define it in a notebook cell or a "
            "file."
        ) from None
