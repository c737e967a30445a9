"""Noting the calls that reach the account, and asking whether the shipped policy allows them."""

import json
from fnmatch import fnmatchcase

import botocore.handlers

from labsupport.cloud.runtime import active
from labsupport.sandbox.names import STEM
from labsupport.sandbox.preflight import policy_text

_PREFIXES = {"stepfunctions": "states", "apigatewayv2": "apigateway"}
_ACTIONS = {"s3:ListBuckets": "s3:ListAllMyBuckets"}
_NEED_NO_PERMISSION = {"sts:GetCallerIdentity"}
# These are given no name: an id, a tag or a shard iterator stands in for it.
_NOT_BY_NAME = ("apigateway:", "kms:", "kinesis:GetRecords")


def described(model, params):
    """The call's action, and whether it names one of the course's resources."""
    service = model.service_model.service_name
    service = _PREFIXES.get(service, service)
    action = f"{service}:{model.http['method'] if service == 'apigateway' else model.name}"
    named = f"{STEM}-" in str({k: v for k, v in params.items() if k != "Body"})
    return _ACTIONS.get(action, action), named


def noter(path):
    def note(params, model, **_):
        if active.cloud is None:
            with open(path, "a") as log:
                print(json.dumps(described(model, params)), file=log)

    return "before-parameter-build", note


def note_calls_in(path):
    botocore.handlers.BUILTIN_HANDLERS.append(noter(path))


def noted(path):
    return {tuple(json.loads(line)) for line in path.read_text().splitlines()}


def is_allowed(action, names_own_resource):
    service = action.partition(":")[0]
    for statement in json.loads(policy_text())["Statement"]:
        if any(fnmatchcase(action, allowed) for allowed in statement["Action"]):
            scoped = any(f":{service}:" in arn for arn in statement["Resource"])
            in_scope = scoped and (names_own_resource or action.startswith(_NOT_BY_NAME))
            if in_scope or statement["Resource"] == ["*"]:
                return True
    return action in _NEED_NO_PERMISSION
