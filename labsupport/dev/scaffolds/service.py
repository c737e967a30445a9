"""A new service: a folder that refuses every operation by name, and its first test."""

import keyword
import re
from pathlib import Path

import botocore.session

from ... import places
from ...cloud import Cloud
from ...cloud.runtime.spec import SPECS
from ...wording import near_matches
from . import ScaffoldError
from .writing import filled, write_all

_SERVICES = places.PACKAGE / "cloud" / "services"


def create(name: str) -> list[Path]:
    values = _values_for(name)
    code, rules = _SERVICES / values["folder"], places.COURSE / "tests" / "rules"
    templates = {
        code / "__init__.py": "__init__.py",
        code / "service.py": "service.py",
        code / f"{values['stem']}_api.py": "api.py",
        rules / f"test_{values['stem']}.py": "test.py",
    }
    files = {path: filled(f"service/{template}", values) for path, template in templates.items()}
    return write_all(files, new_folders=[code])


def _values_for(name: str) -> dict[str, str]:
    session = botocore.session.get_session()
    if name not in (known := session.get_available_services()):
        raise ScaffoldError(
            f"botocore has no service {name!r}. Give the name that boto3.client takes. "
            f"{near_matches(name, known)}"
        )
    if name in SPECS:
        raise ScaffoldError(
            f"The local cloud has {name} already. Add operations to its folder in {_SERVICES}."
        )
    model = session.get_service_model(name)
    prefixes = {"iam_prefix": model.signing_name, "endpoint_prefix": model.endpoint_prefix}
    for prefix in prefixes.values():
        if prefix in SPECS:
            raise ScaffoldError(
                f"AWS counts {name} as part of {prefix}, which the local cloud has. Add it to "
                f"`other_names` in the ServiceSpec of {SPECS[prefix].name}."
            )
    stem = name.replace("-", "_")
    return {
        "name": name,
        "title": model.metadata["serviceFullName"].strip(),
        "stem": stem,
        "folder": _folder_for(stem),
        "cls": _class_for(model.service_id),
        "prefixes": "".join(
            f'    {field}="{to}",\n' for field, to in prefixes.items() if to != name
        ),
    }


def _folder_for(stem: str) -> str:
    """A service becomes an attribute of the cloud, under its folder's name."""
    return f"{stem}_" if keyword.iskeyword(stem) or hasattr(Cloud(), stem) else stem


def _class_for(service_id: str) -> str:
    words = re.findall("[A-Za-z0-9]+", service_id)
    name = "".join(w.capitalize() if w.isupper() else w[0].upper() + w[1:] for w in words)
    return f"{name}Service" if name.isupper() else name  # or M2 would pass for a constant
