"""Finding the address of an API that the learner names."""

from collections.abc import Mapping
from typing import Any

from ..blueprint import Blueprint
from ..blueprint.kinds.api import RestApi
from ..blueprint.kinds.http_api import HttpApi
from ..staging import Api
from ..wording import listing, near_matches


def api_url(built: Blueprint, api: str | Mapping[str, Any] | Api, stage: str | None) -> str:
    named = api.get("id", api.get("ApiId")) if isinstance(api, Mapping) else getattr(api, "id", api)
    apis: list[RestApi | HttpApi] = [*built.apis, *built.http_apis]
    found = [known for known in apis if named in (known.id, known.name)]
    if not found:
        others = near_matches(str(named), (known.name for known in apis))
        raise ValueError(f"There is no API {named!r}. {others or 'Create one first.'}")
    if len(found) > 1:
        ids = listing((known.id for known in found), last="or")
        raise ValueError(f"{len(found)} APIs are called {named}. Give an id: {ids}.")
    stages = [known.name for known in found[0].stages]
    if not stages:
        step = 'Call create_deployment with a stageName, such as "prod".'
        if isinstance(found[0], HttpApi):
            step = 'Call create_stage with StageName="$default" and AutoDeploy=True.'
        raise ValueError(
            f"The API {found[0].name} has no address until it is deployed to a stage. {step}"
        )
    if stage is None and len(stages) == 1:
        stage = stages[0]
    if stage not in stages:
        raise ValueError(f"Name a stage of {found[0].name}. {near_matches(stage or '', stages)}")
    return found[0].url(stage)
