from tests.sandbox.conftest import point_at  # noqa: F401
