"""`eventlab serve`: a local cloud of its own, for a terminal or any SDK."""

import os
import signal
from contextlib import suppress

from ..cloud import Cloud
from ..cloud.runtime.arns import DEFAULT_ACCOUNT
from .addresses import API
from .lag import Lag
from .pace import Pace
from .server import Server


def serve(
    port: int, speed: float, account: str = DEFAULT_ACCOUNT, lag: float = 0.0, throttle: float = 0.0
) -> None:
    with Cloud(account=account) as cloud:
        pace = Pace(cloud, speed)
        try:
            server = Server(port, pace, Lag(cloud, lag, throttle) if lag or throttle else None)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise OSError(
                f"Port {port} cannot be used ({reason}). Give another, or --port 0 for a free one."
            ) from None
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with server, suppress(KeyboardInterrupt):
            print(_welcome(cloud, server.url, speed, lag, throttle), flush=True)
            while pace.glance():
                pass
        pace.stopping.set()


def _welcome(cloud: Cloud, url: str, speed: float, lag: float, throttle: float) -> str:
    setter = '$Env:{}="{}"' if os.name == "nt" else "export {}={}"
    variables = {
        "AWS_ACCESS_KEY_ID": "local",
        "AWS_SECRET_ACCESS_KEY": "local",
        "AWS_DEFAULT_REGION": cloud.region,
    }
    settings = "\n".join(f"  {setter.format(*variable)}" for variable in variables.items())
    caveats = f"Changes take {lag:g} seconds of its time to spread, as on AWS.\n" if lag else ""
    caveats += f"It throttles {throttle * 100:g}% of calls, at random.\n" if throttle else ""
    return f"""A local cloud is at {url}
Its account is {cloud.account}, and its clock runs at {speed:g}× real time. In another terminal:

{settings}
  aws --endpoint-url {url} sqs create-queue --queue-name orders

Give every command --endpoint-url: one without it goes to AWS.
An API is at {url}{API}REGION/API_ID/STAGE
{caveats}Ctrl+C stops it, and nothing is kept."""
