"""Message attributes, which SQS and SNS share.

Source: SQS Developer Guide, "Message metadata".
"""

import hashlib
import re
from decimal import Decimal, InvalidOperation
from typing import Any

Attributes = dict[str, dict[str, Any]]

MAX_NAME_LENGTH = 256


def normalised(attributes: Attributes | None) -> Attributes:
    """A copy in which binary values are bytes, as they are after crossing the wire."""
    return {
        name: {
            field: value.encode() if field == "BinaryValue" and isinstance(value, str) else value
            for field, value in attribute.items()
        }
        for name, attribute in (attributes or {}).items()
    }


def first_problem(attributes: Attributes) -> str | None:
    for name, attribute in attributes.items():
        if problem := _name_problem(name) or _value_problem(name, attribute):
            return problem
    return None


def _name_problem(name: str) -> str | None:
    if len(name) > MAX_NAME_LENGTH:
        return "Length of message attribute name must be less than 256 bytes."
    if bad := re.search(r"[^A-Za-z0-9_.-]", name):
        return (
            f"Invalid non-alphanumeric character '#x{ord(bad[0]):X}' was found in the message "
            "attribute name. Can only include alphanumeric characters, hyphens, underscores, "
            "or dots."
        )
    if name.startswith("."):
        return "Invalid message attribute name starting with character '.' was found."
    if name.endswith("."):
        return "Invalid message attribute name ending with character '.' was found."
    if ".." in name:
        return "Message attribute name can not have successive '.' character."
    return None


def _value_problem(name: str, attribute: dict[str, Any]) -> str | None:
    data_type, subject = attribute["DataType"], f"The message attribute '{name}'"
    if not re.fullmatch(r"(String|Number|Binary)(\..+)?", data_type):
        return (
            f"{subject} has an invalid message attribute type, the set of supported type "
            "prefixes is Binary, Number, and String."
        )
    if len(data_type) > MAX_NAME_LENGTH:
        return "Length of message attribute type must be less than 256 bytes."
    if not (attribute.get("StringValue") or attribute.get("BinaryValue")):
        return (
            f"{subject} must contain non-empty message attribute value for message attribute "
            f"type '{data_type}'."
        )
    field = "Binary" if data_type.startswith("Binary") else "String"
    if not attribute.get(f"{field}Value"):
        return f"{subject} with type '{data_type}' must use field '{field}'."
    if data_type.startswith("Number") and not _is_number(attribute["StringValue"]):
        return f"Could not cast message attribute '{name}' value to number."
    return None


def _is_number(text: str) -> bool:
    try:
        return Decimal(text).is_finite()
    except InvalidOperation:
        return False


def _value_bytes(attribute: dict[str, Any]) -> bytes:
    return bytes(attribute.get("BinaryValue") or attribute.get("StringValue", "").encode())


def message_size(body: str, attributes: Attributes) -> int:
    return len(body.encode(errors="surrogatepass")) + sum(
        len(name.encode()) + len(attribute["DataType"].encode()) + len(_value_bytes(attribute))
        for name, attribute in attributes.items()
    )


def md5_of(attributes: Attributes) -> str | None:
    if not attributes:
        return None

    def sized(data: bytes) -> bytes:
        return len(data).to_bytes(4, "big") + data

    digest = hashlib.md5(usedforsecurity=False)
    for name, attribute in sorted(attributes.items()):
        transport = b"\x02" if "BinaryValue" in attribute else b"\x01"
        digest.update(sized(name.encode()) + sized(attribute["DataType"].encode()))
        digest.update(transport + sized(_value_bytes(attribute)))
    return digest.hexdigest()
