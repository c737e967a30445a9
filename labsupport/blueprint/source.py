"""The account and Region that a blueprint is being read from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .paging import pages

ClientFor = Callable[[str, str], Any]
Download = Callable[[str], bytes]


@dataclass(frozen=True)
class Source:
    client_for: ClientFor
    region: str
    download: Download
    roles: set[str] = field(default_factory=set)
    """The ARNs of those that are used by what has been read from the account so far."""
    other_accounts: Sequence[ClientFor] = ()
    """The others that can be read, for a resource that depends on one of theirs."""
    _listings: dict[tuple[str, str, str], list[Any]] = field(default_factory=dict)

    def client(self, service: str) -> Any:
        return self.client_for(service, self.region)

    def shared_listing(self, service: str, method: str, path: str) -> list[Any]:
        """One that several kinds need, asked for only once."""
        if (key := (service, method, path)) not in self._listings:
            self._listings[key] = list(pages(getattr(self.client(service), method), path))
        return self._listings[key]
