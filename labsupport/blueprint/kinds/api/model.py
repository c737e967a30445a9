"""A REST API as plain data."""

from dataclasses import dataclass, field

from ....cloud.runtime.service import Json
from ....cloud.services.apigateway.integrations import LONGEST_MILLIS
from ....cloud.services.apigateway.lambda_proxy import function_in
from ....cloud.services.apigateway.model import with_variables
from ...validation import Validation


@dataclass(frozen=True)
class Integration:
    type: str
    uri: str = ""
    http_method: str = ""
    credentials: str = ""
    timeout_millis: int = LONGEST_MILLIS
    request_templates: dict[str, str] = field(default_factory=dict)
    request_parameters: dict[str, str] = field(default_factory=dict)
    passthrough: str = "WHEN_NO_MATCH"
    responses: list[Json] = field(default_factory=list)
    """The integration responses, as PutIntegrationResponse takes them."""


@dataclass(frozen=True)
class Method:
    path: str
    http_method: str
    integration: Integration | None
    protected: bool = False
    """By Cognito, which a copy cannot have."""
    statuses: list[str] = field(default_factory=list)
    """Of its method responses."""
    validation: Validation | None = None
    needs_key: bool = False
    authorizer: Json | None = None
    """As CreateAuthorizer takes it."""
    signed: bool = False
    """Its authorization is AWS_IAM."""

    @property
    def notes(self) -> tuple[str, ...]:
        return self.validation.notes if self.validation else ()


@dataclass(frozen=True)
class Stage:
    name: str
    deployment_id: str
    methods: list[Method]
    """As they were when it was deployed."""
    variables: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    throttling: dict[str, tuple[float, int]] = field(default_factory=dict)
    """Rate and burst, by path and method, or */*."""

    @property
    def functions(self) -> list[str]:
        """The ARNs that it invokes, with its variables filled in."""
        return _functions(self.methods, self.variables)


@dataclass(frozen=True)
class RestApi:
    id: str
    name: str
    region: str
    resources: dict[str, str]
    """Ids, by path."""
    methods: list[Method]
    """As they are now, deployed or not."""
    stages: list[Stage]
    endpoint_type: str = "EDGE"
    tags: dict[str, str] = field(default_factory=dict)
    settings: Json = field(default_factory=dict)
    """Its policy and binary media types, as CreateRestApi takes them."""
    gateway_responses: list[Json] = field(default_factory=list)
    vpc_endpoints: list[str] = field(default_factory=list)

    def stage(self, name: str) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == name), None)

    def url(self, stage: str) -> str:
        return f"https://{self.id}.execute-api.{self.region}.amazonaws.com/{stage}"

    @property
    def functions(self) -> list[str]:
        """The ARNs that its stages invoke."""
        return sorted({arn for stage in self.stages for arn in stage.functions})

    @property
    def undeployed_functions(self) -> list[str]:
        """The ARNs that its methods name, and that no stage invokes yet."""
        return [arn for arn in _functions(self.methods, None) if arn not in self.functions]

    @property
    def roles(self) -> list[str]:
        """The integrations' credentials, which a copy needs as it needs a function's role."""
        found = settings_of(self.methods, "credentials", None)
        for stage in self.stages:
            found |= settings_of(stage.methods, "credentials", stage.variables)
        for method in (*self.methods, *(m for stage in self.stages for m in stage.methods)):
            found.add((method.authorizer or {}).get("authorizerCredentials", ""))
        return sorted(arn for arn in found if ":role/" in arn)


def settings_of(methods: list[Method], name: str, variables: dict[str, str] | None) -> set[str]:
    """Without a stage's `variables`, a setting that needs one names nothing."""
    texts = {getattr(method.integration, name) for method in methods if method.integration}
    if variables is None:
        return {text for text in texts if "${" not in text}
    return {with_variables(text, variables) for text in texts}


def _functions(methods: list[Method], variables: dict[str, str] | None) -> list[str]:
    return sorted(filter(None, map(function_in, settings_of(methods, "uri", variables))))
