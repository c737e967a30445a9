"""An object's key, as notifications and their filters see it."""

from urllib.parse import quote_plus


def encoded(key: str) -> str:
    """As a web form encodes it, except that slashes stay."""
    return quote_plus(key, safe="/*").replace("~", "%7E")
