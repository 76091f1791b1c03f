from tests.deploy.conftest import browser, program  # noqa: F401
