"""The questions: one module for each lab."""

import importlib
import pkgutil

from ..item import Item, Topic

_MODULES = [importlib.import_module(f".{m.name}", __name__) for m in pkgutil.iter_modules(__path__)]
TOPICS: list[Topic] = sorted((module.topic for module in _MODULES), key=lambda topic: topic.lab)
ITEMS: dict[str, Item] = {item.id: item for topic in TOPICS for item in topic.items}
