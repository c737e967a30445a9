"""What can go wrong between a learner and their account, in words that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore import exceptions
from botocore.exceptions import ClientError

from ..errors import ExplainedError

_STALE = {
    "ExpiredToken",
    "ExpiredTokenException",
    "RequestExpired",
    "InvalidClientTokenId",
    "UnrecognizedClientException",
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "InvalidSignatureException",
    "AuthFailure",
}
_DENIED = {"AccessDenied", "AccessDeniedException", "AuthorizationError", "UnauthorizedOperation"}
_SIGN_IN = (
    "Sign in again, for instance with `aws sso login`, and restart the kernel if one is running. "
    "Whatever you have created is still in the ledger, for `eventlab teardown`."
)
ASK_FOR_POLICY = "Ask the account's owner for the policy that `eventlab policy` prints."


class SandboxError(ExplainedError):
    pass


class KeepLocalError(SandboxError):
    """A call that a shared account should not get. A lab then goes on with a local copy."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"This is not done in a sandbox account, because {reason}.")
        self.reason = reason


def code_of(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))


def is_denial(error: ClientError) -> bool:
    return code_of(error) in _DENIED


def is_absence(error: ClientError) -> bool:
    return any(s in code_of(error) for s in ("NotFound", "NoSuch", "NonExistent", "DoesNotExist"))


@contextmanager
def explained() -> Iterator[None]:
    """Other errors of AWS's pass through, since a lab may be about them."""
    try:
        yield
    except exceptions.ProfileNotFound as error:
        raise SandboxError(f"{error}. `aws configure list-profiles` lists yours.") from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise SandboxError(
            "No AWS credentials were found. Sign in to the sandbox account, and name its profile "
            "with --profile."
        ) from None
    except (
        exceptions.SSOError,
        exceptions.TokenRetrievalError,
        exceptions.CredentialRetrievalError,
    ) as error:
        raise SandboxError(f"Your AWS credentials cannot be used ({error}). {_SIGN_IN}") from None
    except exceptions.ConnectionError as error:
        raise SandboxError(f"{error}. Check your connection and the Region, and retry.") from None
    except ClientError as error:
        if code_of(error) not in _STALE:
            raise
        raise SandboxError(
            f"Your AWS credentials have expired or are wrong ({code_of(error)}). {_SIGN_IN}"
        ) from None
