"""The opt-in. `eventlab start --sandbox` hands it to the kernels, and nothing else turns it on."""

import json
import os
import re
from dataclasses import asdict, dataclass

from ..cloud.runtime.arns import DEFAULT_REGION
from ..switches import SANDBOX_VARIABLE
from .errors import SandboxError

DEFAULT_CLASS = "solo"


@dataclass(frozen=True)
class Settings:
    account: str
    profile: str | None = None
    region: str = DEFAULT_REGION
    class_name: str = DEFAULT_CLASS
    role: str | None = None
    """An existing role's name or ARN, where the account forbids new ones."""

    def __post_init__(self) -> None:
        for value, pattern, advice in (
            (self.account, r"[0-9]{12}", "An AWS account id has 12 digits"),
            (self.region, r"[a-z]{2}-[a-z]+-[0-9]", "A Region is spelt like eu-west-2"),
            (self.class_name, r"[a-z0-9]{1,10}", "A class's name is 1 to 10 letters and digits"),
        ):
            if not re.fullmatch(pattern, value):
                raise SandboxError(f"{advice}, and {value!r} is not one.")

    @classmethod
    def from_environment(cls) -> "Settings":
        try:
            return cls(**json.loads(os.environ[SANDBOX_VARIABLE]))
        except (ValueError, TypeError):
            raise SandboxError(
                f"{SANDBOX_VARIABLE} is not as `eventlab start --sandbox` sets it. Start the "
                "course with that command."
            ) from None

    def as_variables(self) -> dict[str, str]:
        return {SANDBOX_VARIABLE: json.dumps(asdict(self))}
