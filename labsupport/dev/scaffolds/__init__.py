"""Starting a new lab or a new service from the files in `templates/`."""

from ...errors import ExplainedError


class ScaffoldError(ExplainedError):
    pass
