"""`python -m labsupport`, which is the `eventlab` command."""

import sys

from .cli import main

# jsonschema, under nbformat, would spend two seconds on this one's grammars. They check IRIs,
# which no notebook has, and jsonschema does without.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

__all__ = ["main"]

if __name__ == "__main__":
    raise SystemExit(main())
