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

_MODULES = ("__init__", "service", "api")
_SERVICES = places.PACKAGE / "cloud" / "services"


def create(name: str) -> list[Path]:
    values = _values_for(name)
    code, rules = _SERVICES / values["folder"], places.COURSE / "tests" / "rules"
    files = {code / f"{module}.py": filled(f"service/{module}.py", values) for module in _MODULES}
    files[rules / f"test_{values['folder'].rstrip('_')}.py"] = filled("service/test.py", values)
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
    if (signed_as := model.signing_name) in SPECS:
        raise ScaffoldError(
            f"AWS signs calls to {name} as {signed_as}, which the local cloud has. Add it to "
            f"`other_names` in the ServiceSpec of {SPECS[signed_as].name}."
        )
    prefixes = ("iam_prefix", "endpoint_prefix") if signed_as != name else ()
    return {
        "name": name,
        "title": model.metadata["serviceFullName"].strip(),
        "folder": _folder_for(name),
        "cls": _class_for(model.service_id),
        "prefixes": "".join(f'    {field}="{signed_as}",\n' for field in prefixes),
    }


def _folder_for(name: str) -> str:
    """A service becomes an attribute of the cloud, under its folder's name."""
    folder = name.replace("-", "_")
    return f"{folder}_" if keyword.iskeyword(folder) or hasattr(Cloud(), folder) else folder


def _class_for(service_id: str) -> str:
    words = re.findall("[A-Za-z0-9]+", service_id)
    name = "".join(w.capitalize() if w.isupper() else w[0].upper() + w[1:] for w in words)
    return f"{name}Service" if name.isupper() else name  # or M2 would pass for a constant
