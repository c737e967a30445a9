"""DeleteTable's answers. moto has deletion protection, but words them otherwise.

Source: DeleteTable, and the DynamoDB Developer Guide's "Using deletion protection".
"""

from ...runtime.service import Json

PROTECTED = (
    "Resource cannot be deleted as it is currently protected against deletion. Disable deletion "
    "protection first."
)


def reword(response: Json) -> None:
    if "DeletionProtectionEnabled" in response.get("Error", {}).get("Message", ""):
        response["Error"]["Message"] = PROTECTED
    elif "TableDescription" in response:
        response["TableDescription"]["TableStatus"] = "DELETING"
