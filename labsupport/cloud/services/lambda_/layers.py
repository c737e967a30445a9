"""The one layer that the local cloud has: AWS's public Powertools layer."""

import re

from ...runtime.errors import NotModelledError

_POWERTOOLS = re.compile(
    r"arn:aws:lambda:[a-z0-9-]+:017000801446:layer:AWSLambdaPowertoolsPython.+"
)
_IN_POWERTOOLS = frozenset({"aws_lambda_powertools", "pydantic", "typing_extensions"})


def modules_in(layer_arns: list[str]) -> frozenset[str]:
    """The installed packages that these layers let a handler import."""
    for arn in layer_arns:
        if not _POWERTOOLS.fullmatch(arn):
            raise NotModelledError(f"the layer {arn} (only AWS's Powertools layer)")
    return _IN_POWERTOOLS if layer_arns else frozenset()
