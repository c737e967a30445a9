"""Why a bucket's own rules did not pass an upload on, for the exercises of lab 08."""

from ...cloud import trace
from ...cloud.runtime.arns import name_of, unqualified
from ...cloud.services.s3 import event_types
from ...cloud.services.s3.causes import KeyFiltered
from ...cloud.services.s3.configuration import Rule
from ...cloud.services.s3.events import ChangedUnwatched, ObjectChanged
from ...grading import Evidence, MistakeError
from ...wording import listing
from .newsroom import UPLOADS, paths_of

_HOW = {
    "ObjectCreated:CompleteMultipartUpload": "was uploaded in parts, as large files are",
    "ObjectCreated:Copy": "was copied into place",
    "ObjectCreated:Put": "came in one PutObject",
}


def rules_of(seen: Evidence) -> tuple[Rule, ...]:
    bucket = seen.blueprint.bucket(UPLOADS)
    return bucket.rules if bucket else ()


def rules_for(seen: Evidence, destination: str) -> list[Rule]:
    return [r for r in rules_of(seen) if name_of(unqualified(r.destination)) == destination]


def why_unheard(
    seen: Evidence, key: str, rules: list[Rule], headline: str, event: str | None = None
) -> MistakeError:
    """Of an upload that none of these rules delivered. There must be at least one.

    `event` says which upload, if it is not the key's first.
    """
    changes = (e for e in seen.trace if isinstance(e, ObjectChanged | ChangedUnwatched))
    event = event or next(change.event for change in changes if change.key == key)
    if any(rule.mismatch(event, key) is None for rule in rules):
        endings = (journey.ending for journey in paths_of(seen, key))
        reasons = [e.reason for e in endings if type(e) is trace.Dropped]
        return MistakeError("not-delivered", headline, f"{listing(reasons[:1]) or 'it is late'}.")
    own = [r for r in rules if key.startswith(r.prefix or "") and key.endswith(r.suffix or "")]
    rules = own or rules
    of_type = [r for r in rules if any(event_types.covers(name, event) for name in r.events)]
    if not of_type:
        asked = listing(dict.fromkeys(name for rule in rules for name in rule.events))
        saw = f"{key} {_HOW[event]}, so its event is s3:{event}. You ask only for {asked}."
        return MistakeError("event-type", headline, saw)
    nearest = max(of_type, key=lambda rule: key.startswith(rule.prefix or ""))
    mismatch = nearest.mismatch(event, key)
    has_asterisk = isinstance(mismatch, KeyFiltered) and mismatch.slip == "asterisk"
    return MistakeError("wildcard" if has_asterisk else "filter", headline, f"{mismatch}.")
