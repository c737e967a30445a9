"""Creating, changing and listing functions."""

import copy
import json
import re
from typing import TYPE_CHECKING

from ...iam import policies
from ...iam.access import aws_service
from ...runtime import moto_backend
from ...runtime.arns import parse
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation, present, with_status
from ...shared.tagging import remove_tags
from . import destinations, layers, log_format, uploads
from .code import Code
from .errors import check_pattern, conflict, invalid, not_found
from .function import LATEST, PAGING, Function, Target, Version
from .version_api import publish

if TYPE_CHECKING:
    from .service import Cloud

MAX_TIMEOUT_SECONDS = 1_800  # CreateFunction, under Timeout
MAX_ENVIRONMENT_BYTES = 4_096  # "Lambda quotas"
MIN_UNRESERVED = 100  # PutFunctionConcurrency

_SETTINGS = (
    "Role",
    "Runtime",
    "Handler",
    "Description",
    "Timeout",
    "MemorySize",
    "Environment",
    "DeadLetterConfig",
    "Layers",
    "Architectures",
    "PackageType",
    "LoggingConfig",
    # These are kept and given back, and change nothing.
    "TracingConfig",
    "VpcConfig",
    "EphemeralStorage",
    "KMSKeyArn",
)
_DEFAULTS: Json = {
    "Description": "",
    "Timeout": 3,
    "MemorySize": 128,
    "PackageType": "Zip",
    "Architectures": ["x86_64"],
}
_UPDATING = {
    "LastUpdateStatus": "InProgress",
    "LastUpdateStatusReason": "The function is being created.",
    "LastUpdateStatusReasonCode": "Creating",
}
_VARIABLE_NAME = "[a-zA-Z]([a-zA-Z0-9_])+"
_RESERVED_VARIABLES = re.compile(
    r"_HANDLER|LAMBDA_TASK_ROOT|AWS_(DEFAULT_REGION|REGION|EXECUTION_ENV|ACCESS_KEY(_ID)?"
    r"|SECRET_ACCESS_KEY|SESSION_TOKEN|LAMBDA_(FUNCTION|LOG_GROUP|LOG_STREAM)_\w+)"
)


class FunctionApi(Api):
    cloud: "Cloud"

    @operation(*_SETTINGS, "SnapStart", "FunctionName", "Publish", "TenancyConfig")
    def create_function(self, call: Call, code: Json, tags: Json | None = None) -> Json:
        service = self.cloud.lambda_
        arn = service.arn_named_by(call)
        self.cloud.access.require(call.caller, "lambda:CreateFunction", arn)
        if not re.fullmatch(r"function:[A-Za-z0-9_-]{1,64}", parse(arn).resource):
            raise AwsError(
                "ValidationException",
                f"1 validation error detected: Value '{call.params['FunctionName']}' at "
                "'functionName' failed to satisfy constraint: Member must be 1 to 64 letters, "
                "digits, hyphens or underscores",
            )
        if arn in service.functions:
            raise conflict(f"Function already exist: {service.functions[arn].name}")
        settings = _DEFAULTS | present(TenancyConfig=copy.copy(call.params.get("TenancyConfig")))
        version = Version(LATEST, uploads.code_in(self.cloud, call, code), settings, 0, "")
        function = Function(arn, {LATEST: version}, tags=dict(tags or {}))
        described = self._update(call, function, version.code)
        service.functions[arn] = function
        service.wake_pollers()
        del described["LastUpdateStatus"]
        creating = {"StateReason": "The function is being created.", "StateReasonCode": "Creating"}
        return with_status(201, described | {"State": "Pending"} | creating)

    @operation(*_SETTINGS, "SnapStart", "FunctionName")
    def update_function_configuration(self, call: Call) -> Json:
        function = self._unpublished(call)
        return self._update(call, function, function.versions[LATEST].code) | _UPDATING

    @operation("FunctionName", "Publish", "Architectures", *uploads.FIELDS)
    def update_function_code(self, call: Call) -> Json:
        function = self._unpublished(call)
        given = {name: call.params[name] for name in uploads.FIELDS if name in call.params}
        return self._update(call, function, uploads.code_in(self.cloud, call, given)) | _UPDATING

    @operation("FunctionName", "Qualifier")
    def get_function_configuration(self, call: Call) -> Json:
        return self.cloud.lambda_.named_by(call).describe()

    @operation("FunctionName", "Qualifier")
    def get_function(self, call: Call) -> Json:
        target = self.cloud.lambda_.named_by(call)
        location = f"local-cloud://code/{target.version.revision}"
        self.cloud.lambda_.archives[location] = target.version.code.archive
        return present(
            Configuration=target.describe(),
            Code={"RepositoryType": "S3", "Location": location},
            Tags=dict(target.function.tags) or None,
            Concurrency=present(ReservedConcurrentExecutions=target.function.reserved) or None,
        )

    @operation(*PAGING)
    def list_functions(self, call: Call) -> Json:
        self.cloud.access.require(call.caller, "lambda:ListFunctions", "*")
        described = [
            Target(function, None, function.versions[LATEST]).describe()
            for arn, function in self.cloud.lambda_.functions.items()
            if arn.startswith(call.arn(""))
        ]
        return page("Functions", described, call, PAGING)

    @operation("FunctionName")
    def delete_function(self, call: Call) -> Json:
        target = self.cloud.lambda_.named_by(call)
        if target.qualifier:
            raise NotModelledError("deleting one version of a function")
        del self.cloud.lambda_.functions[target.arn]
        for arn in (target.arn, *(alias["AliasArn"] for alias in target.function.aliases.values())):
            self.cloud.lambda_.urls.pop(arn, None)
        return with_status(204, {})

    @operation("FunctionName")
    def put_function_concurrency(self, call: Call, reserved_concurrent_executions: int) -> Json:
        function = self.cloud.lambda_.named_by(call).function
        free = self.cloud.lambda_.invoker.unreserved(call.region) + (function.reserved or 0)
        if free - reserved_concurrent_executions < MIN_UNRESERVED:
            raise invalid(
                "Specified ReservedConcurrentExecutions for function decreases account's "
                f"UnreservedConcurrentExecution below its minimum value of [{MIN_UNRESERVED}]."
            )
        function.reserved = reserved_concurrent_executions
        return {"ReservedConcurrentExecutions": function.reserved}

    @operation("FunctionName")
    def get_function_concurrency(self, call: Call) -> Json:
        function = self.cloud.lambda_.named_by(call).function
        return present(ReservedConcurrentExecutions=function.reserved)

    @operation("FunctionName")
    def delete_function_concurrency(self, call: Call) -> Json:
        self.cloud.lambda_.named_by(call).function.reserved = None
        return with_status(204, {})

    @operation("FunctionName")
    def put_function_recursion_config(self, call: Call, recursive_loop: str) -> Json:
        self.cloud.lambda_.named_by(call).function.recursive_loop = recursive_loop
        return {"RecursiveLoop": recursive_loop}

    @operation("FunctionName")
    def get_function_recursion_config(self, call: Call) -> Json:
        return {"RecursiveLoop": self.cloud.lambda_.named_by(call).function.recursive_loop}

    @operation()
    def tag_resource(self, call: Call, resource: str, tags: Json) -> Json:
        self._tags(call, resource).update(tags)
        return with_status(204, {})

    @operation()
    def untag_resource(self, call: Call, resource: str, tag_keys: list[str]) -> Json:
        remove_tags(self._tags(call, resource), tag_keys)
        return with_status(204, {})

    @operation()
    def list_tags(self, call: Call, resource: str) -> Json:
        return {"Tags": dict(self._tags(call, resource))}

    def _unpublished(self, call: Call) -> Function:
        target = self.cloud.lambda_.named_by(call)
        if target.qualifier not in (None, LATEST):
            raise NotModelledError(f"{call.operation} on a version or alias")
        return target.function

    def _tags(self, call: Call, arn: str) -> dict[str, str]:
        service = self.cloud.lambda_
        if arn in service.mapping_tags:
            self.cloud.access.require(call.caller, f"lambda:{call.operation}", arn)
            return service.mapping_tags[arn]
        if arn not in service.functions:
            raise not_found(f"Function not found: {arn}")
        self.cloud.access.require(call.caller, f"lambda:{call.operation}", arn)
        return service.functions[arn].tags

    def _update(self, call: Call, function: Function, code: Code) -> Json:
        check_pattern(call, "Role")
        check_pattern(call, "DeadLetterConfig", "TargetArn")
        changes = copy.deepcopy({n: call.params[n] for n in _SETTINGS if n in call.params})
        if "Layers" in changes:
            changes["Layers"] = layers.attached(self.cloud, call, changes["Layers"])
        if "LoggingConfig" in changes:
            changes["LoggingConfig"] = log_format.completed(changes["LoggingConfig"], function.name)
        if call.params.get("SnapStart", {}).get("ApplyOn", "None") != "None":
            raise NotModelledError("SnapStart, with which environments share their first state")
        settings = function.versions[LATEST].settings | changes
        if not settings.get("DeadLetterConfig", {}).get("TargetArn"):
            settings.pop("DeadLetterConfig", None)
        _check_settings(settings)
        layers.check_size(self.cloud, code, settings)
        if self.cloud.validating:  # a saved blueprint may be older than these checks
            _check_variables(settings.get("Environment", {}).get("Variables", {}))
        version = Version(LATEST, code, settings, self.cloud.clock.now, self.cloud.ids.uuid())
        target = Target(function, None, version)
        if self.cloud.validating and "Role" in changes:
            _check_role(target)
        if self.cloud.validating and "DeadLetterConfig" in changes:
            destinations.check_dead_letter_target(self.cloud, target)
        function.versions[LATEST] = version
        self.cloud.lambda_.wake_pollers()
        number = publish(function).number if call.params.get("Publish") else LATEST
        return target.describe() | {"Version": number}


def _check_settings(settings: Json) -> None:
    if settings["PackageType"] != "Zip":
        raise NotModelledError("functions packaged as container images")
    if "Runtime" not in settings or "Handler" not in settings:
        raise invalid(
            "Runtime and Handler are mandatory parameters for functions created with deployment "
            "packages."
        )
    if not settings["Runtime"].startswith("python3"):
        raise NotModelledError(f"the runtime {settings['Runtime']} (only Python 3)")
    if settings["Timeout"] > MAX_TIMEOUT_SECONDS:
        raise invalid(f"The timeout must be at most {MAX_TIMEOUT_SECONDS} seconds.")


def _check_variables(variables: dict[str, str]) -> None:
    if reserved := [name for name in variables if _RESERVED_VARIABLES.fullmatch(name)]:
        raise invalid(
            "Lambda was unable to configure your environment variables because the environment "
            "variables you have provided contains reserved keys that are currently not supported "
            f"for modification. Reserved keys used in this request: {','.join(reserved)}"
        )
    if not all(re.fullmatch(_VARIABLE_NAME, name) for name in variables):
        raise AwsError(
            "ValidationException",
            "1 validation error detected: Value at 'environment.variables' failed to satisfy "
            "constraint: Map keys must satisfy constraint: [Member must satisfy regular "
            f"expression pattern: {_VARIABLE_NAME}]",
        )
    size = len(json.dumps(variables, separators=(",", ":"), ensure_ascii=False).encode())
    if size > MAX_ENVIRONMENT_BYTES:
        raise invalid(
            "Lambda was unable to configure your environment variables because the environment "
            f"variables you have provided exceeded the 4KB limit. Measured size: {size} bytes."
        )


def _check_role(target: Target) -> None:
    role = target.version.settings["Role"]
    trust = moto_backend.trust_policy(role)
    if trust is None or not policies.trusts(trust, aws_service("lambda", target.arn), role):
        raise invalid("The role defined for the function cannot be assumed by Lambda.")
