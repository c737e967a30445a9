"""The KMS keys, parameters and secrets that moto keeps."""

from contextlib import AbstractContextManager
from typing import Any
from unittest import mock


class StoredKeys:
    """The KMS keys of one account and Region."""

    def __init__(self, account: str, region: str) -> None:
        from moto.kms.models import kms_backends

        self._backend = kms_backends[account][region]

    def find(self, name: str) -> Any:
        """By `key/ID` or `alias/NAME`. Its `arn`, `policy` and `key_state` are to be relied on."""
        keys = self._backend.keys.values()
        return next((key for key in keys if name == f"key/{key.id}" or name in key.aliases), None)

    def create(self, key_id: str, description: str, tags: Any = None, alias: str = "") -> Any:
        """Left to itself moto picks the id, and makes an RSA pair for a symmetric key."""
        shortcuts = {"generate_key_id": lambda _: key_id, "generate_private_key": lambda _: None}
        with mock.patch.multiple("moto.kms.models", **shortcuts):  # type: ignore[call-overload]
            key = self._backend.create_key(None, "ENCRYPT_DECRYPT", "", description, tags)
        if alias:
            self._backend.create_alias(key_id, alias)
        return key

    def delete(self, key_id: str) -> None:
        self._backend.delete_key(key_id)


def stored_parameter(account: str, region: str, name: str) -> Any:
    """Its latest version. Its `name`, `parameter_type`, `description` and `keyid` are relied on."""
    from moto.ssm.models import ssm_backends

    return ssm_backends[account][region].get_parameter(name)


def stored_secret(account: str, region: str, secret_id: str) -> Any:
    """By its name, its ARN or the start of that. Its `arn` and `kms_key_id` are relied on."""
    return _secrets(account, region).get(secret_id)


def secret_names(account: str, region: str) -> list[str]:
    return list(_secrets(account, region))


def _secrets(account: str, region: str) -> Any:
    from moto.secretsmanager.models import secretsmanager_backends

    return secretsmanager_backends[account][region].secrets


def next_secret_being(arn: str) -> AbstractContextManager[object]:
    """Left to itself moto picks the suffix."""
    naming = "moto.secretsmanager.utils.SecretsManagerSecretIdentifier.generate"
    return mock.patch(naming, return_value=arn)
