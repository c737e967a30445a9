"""`python -m labsupport`, which is the `eventlab` command."""

from .cli import main

__all__ = ["main"]

if __name__ == "__main__":
    raise SystemExit(main())
