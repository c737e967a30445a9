"""DynamoDB's backups."""

from ..kind import NotCopied


class Backups(NotCopied):
    noun = "backup"
    service = "dynamodb"
    created_by = ("CreateBackup",)
    not_copied = "It holds data, and a copy's tables start empty."


KIND = Backups()
