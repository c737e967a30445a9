"""Email and SMS. Nothing is sent anywhere: it lands in `cloud.inbox`."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Mail:
    at: datetime
    to: str
    subject: str | None
    text: str
    token: str | None = None
    """In a request to confirm a subscription, what ConfirmSubscription needs."""

    def __repr__(self) -> str:
        subject = f" · {self.subject}" if self.subject else ""
        text = self.text if len(self.text) <= 100 else self.text[:99] + "…"
        return f"<{self.at:%a %H:%M:%S} to {self.to}{subject} · {text}>"
