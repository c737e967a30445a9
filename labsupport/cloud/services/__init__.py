"""AWS's services. Each folder declares a `SPEC`, and is found by being here."""

import importlib
import pkgutil

from ..runtime.spec import ServiceSpec, register

BY_FOLDER: dict[str, ServiceSpec] = {
    folder.name: register(importlib.import_module(f".{folder.name}", __name__).SPEC)
    for folder in pkgutil.iter_modules(__path__)
}
