"""HTTP APIs (apigatewayv2), with their ready-made service integrations."""

from .exchange import HttpExchange
from .http_api_api import HttpApiApi
from .model import HttpApi
from .route_api import RouteApi
from .stage_api import HttpStageApi

__all__ = ["HttpApi", "HttpApiApi", "HttpExchange", "HttpStageApi", "RouteApi"]
