"""An account's quotas and usage in one Region.

Source: GetAccountSettings, and the Lambda Developer Guide's "Lambda quotas".
"""

from typing import TYPE_CHECKING

from ...runtime.service import Api, Call, Json, operation
from .invoker import ACCOUNT_CONCURRENCY

if TYPE_CHECKING:
    from .service import Cloud

_CODE_LIMITS = {
    "TotalCodeSize": 75 * 2**30,
    "CodeSizeUnzipped": 250 * 2**20,
    "CodeSizeZipped": 50 * 2**20,
}


class AccountApi(Api):
    cloud: "Cloud"

    @operation()
    def get_account_settings(self, call: Call) -> Json:
        self.cloud.access.require(call.caller, "lambda:GetAccountSettings", "*")
        service = self.cloud.lambda_
        functions = [f for arn, f in service.functions.items() if arn.startswith(call.arn(""))]
        concurrency = {
            "ConcurrentExecutions": ACCOUNT_CONCURRENCY,
            "UnreservedConcurrentExecutions": service.invoker.unreserved(call.region),
        }
        stored = sum(len(v.code.archive) for f in functions for v in f.versions.values())
        return {
            "AccountLimit": _CODE_LIMITS | concurrency,
            "AccountUsage": {"TotalCodeSize": stored, "FunctionCount": len(functions)},
        }
