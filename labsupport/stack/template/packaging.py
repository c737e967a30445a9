"""Puts into each resource the files that it names, as `sam package` and `cdk deploy` would."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...wording import near_matches
from ..errors import RefusedError, StackError
from . import archives, cdk
from .intrinsics import Resolver, names_in
from .model import Declared, Template, Verbatim
from .reading import read
from .sam import LOCAL

FUNCTION, LAYER = "AWS::Lambda::Function", "AWS::Lambda::LayerVersion"
STAND_IN_RUNTIME = "python3.13"

_DOCUMENTS = {  # the property that names a file, and the one that is to hold it
    "AWS::StepFunctions::StateMachine": ("DefinitionS3Location", "Definition"),
    "AWS::ApiGateway::RestApi": ("BodyS3Location", "Body"),
    "AWS::ApiGatewayV2::Api": ("BodyS3Location", "Body"),
}
_OF_THE_ORIGINAL = ("PackageType", "ImageConfig", "SnapStart", "RuntimeManagementConfig")


class Packager:
    def __init__(self, template: Template, resolver: Resolver) -> None:
        self._template, self._resolver = template, resolver
        self._folder = template.path.parent
        self._zips: dict[tuple[Path, Path | None, str], bytes] = {}

    def package(self, stand_ins: Mapping[str, str]) -> None:
        resources = self._template.resources
        functions = [name for name, resource in resources.items() if resource.type == FUNCTION]
        for name, target in stand_ins.items():
            if name not in functions:
                hint = near_matches(name, functions) or "It has none."
                raise self._template.document.error(
                    f"There is no function {name} to replace. {hint}"
                )
            self._replace(resources[name], target)
        used = {name for r in resources.values() for name in names_in(r.properties.get("Layers"))}
        for resource in resources.values():
            if resource.ignored_because or resource.refusal or resource.id in stand_ins:
                continue
            try:
                if resource.type == FUNCTION:
                    self._require_python(resource)
                    self._add_code(resource, "Code", "CodeUri")
                elif resource.type == LAYER and resource.id not in used and _is_foreign(resource):
                    resource.ignored_because = "It is for another language, and nothing uses it."
                elif resource.type == LAYER:
                    self._add_code(resource, "Content", "ContentUri")
                elif resource.type in _DOCUMENTS:
                    self._add_document(resource, *_DOCUMENTS[resource.type])
            except RefusedError as error:
                resource.refusal = error
            except (StackError, OSError, ValueError) as error:
                resource.refusal = RefusedError(f"A file that it names cannot be used. {error}")

    def _language(self, function: Declared) -> str:
        """Nothing for Python, and for a runtime that Lambda is left to judge."""
        if function.properties.get("PackageType") == "Image":
            return "a container image"
        try:
            runtime = self._resolver.resolve(function.properties.get("Runtime"))
        except RefusedError:
            return ""
        is_other = isinstance(runtime, str) and not runtime.lower().startswith("python")
        return f"the runtime {runtime}" if is_other else ""

    def _require_python(self, function: Declared) -> None:
        if language := self._language(function):
            raise RefusedError(
                f"It uses {language}, and only Python runs here. Replace it with "
                f"--stand-in {function.id}=FILE.py:HANDLER.",
                "Runtime",
            )

    def _replace(self, function: Declared, target: str) -> None:
        file, _, handler = str(target).rpartition(":")
        if not file.endswith(".py") or not handler.isidentifier():
            raise StackError(f"Give a stand-in as {function.id}=FILE.py:HANDLER, not {target!r}.")
        path = Path(file) if Path(file).is_file() else self._folder / file
        if not path.is_file():
            raise StackError(
                f"The stand-in for {function.id} is {file}, and there is no such file."
            )
        dropped = (*_OF_THE_ORIGINAL, "Layers", "Runtime") if self._language(function) else ()
        for name in dropped:
            if function.properties.pop(name, None) is not None:
                function.ignored.append(name)
        module = path.stem if path.stem.isidentifier() else "stand_in"
        function.properties.setdefault("Runtime", STAND_IN_RUNTIME)
        function.properties["Handler"] = f"{module}.{handler}"
        function.properties["Code"] = Verbatim({"ZipFile": archives.zipped({f"{module}.py": path})})
        function.notes.append(f"{target} stands in for its code.")

    def _add_code(self, resource: Declared, name: str, in_sam: str) -> None:
        about = in_sam if self._is_sam(resource) else name
        try:
            if path := self._path(resource, name, about):
                resource.properties[name] = Verbatim({"ZipFile": self._zip(resource, path)})
        except RefusedError as error:
            raise RefusedError(error.reason, about) from None

    def _add_document(self, resource: Declared, name: str, inline: str) -> None:
        if path := self._path(resource, name, "DefinitionUri" if self._is_sam(resource) else name):
            del resource.properties[name]
            resource.properties[inline] = Verbatim(read(path).data)

    def _is_sam(self, resource: Declared) -> bool:
        return bool(self._template.written.get(resource.source, {}).get("Type") != resource.type)

    def _path(self, resource: Declared, name: str, about: str) -> Path | None:
        location: Any = resource.properties.get(name)
        if isinstance(location, dict):
            bucket = location.get("S3Bucket", location.get("Bucket"))
            key = location.get("S3Key", location.get("Key"))
            if key is None:
                return None
            if bucket != LOCAL:
                if asset := cdk.asset(self._folder, resource, key):
                    return asset
                raise RefusedError(
                    f"Its {about} is in S3, and nothing is downloaded. Name a local copy, or load "
                    "the template from before it was packaged, or from its cdk.out folder.",
                    about,
                )
            location = key
        if not isinstance(location, str):
            return None
        written = Path(location.replace("\\", "/"))  # `sam build` on Windows writes those
        path, other = self._folder / written, _as_spelt_in(self._folder, written)
        if str(other) != str(path) and other.exists():
            resource.notes.append(
                f"Its {about} is {location}, whose letter case is wrong on Linux."
            )
            return other
        if not path.exists():
            raise RefusedError(
                f"Its {about} is {location}, and there is no {path}. A path starts from the "
                "template's folder.",
                about,
            )
        return path

    def _zip(self, resource: Declared, path: Path) -> bytes:
        if path.is_file() and path.suffix.lower() == ".zip":
            archives.check_size(path.stat().st_size)
            return path.read_bytes()
        if path.is_file():
            return archives.zipped({path.name: path})
        built = self._folder / ".aws-sam" / "build" / resource.source
        is_built_here = str(resource.metadata.get("BuildMethod")).startswith("python")
        is_source = resource.type == LAYER and is_built_here and not (path / "python").is_dir()
        key = (path, built if built.is_dir() else None, "python/" if is_source else "")
        if key not in self._zips:
            own = archives.files_in(path, self._folder)
            if not own:
                raise RefusedError(f"{path} holds no code. Name the folder that does.")
            # The build gives the dependencies. The source is laid over it, so no edit is missed.
            files = archives.files_in(built, self._folder) if key[1] else {}
            self._zips[key] = archives.zipped(files | {key[2] + n: file for n, file in own.items()})
        return self._zips[key]


def _as_spelt_in(folder: Path, written: Path) -> Path:
    """By the folders' lists, since macOS and Windows find a path in any letter case."""
    for part in written.parts:
        alike = []
        with suppress(OSError):
            alike = [entry.name for entry in folder.iterdir() if entry.name.lower() == part.lower()]
        folder /= alike[0] if len(alike) == 1 else part
    return folder


def _is_foreign(layer: Declared) -> bool:
    runtimes = layer.properties.get("CompatibleRuntimes")
    return bool(runtimes) and "python" not in str(runtimes) and "Ref" not in str(runtimes)
