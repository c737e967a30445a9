"""The process's one cloud. There is only one because moto's resources are global."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..core import Core

cloud: "Core | None" = None
