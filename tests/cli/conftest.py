from tests.system.conftest import join  # noqa: F401
