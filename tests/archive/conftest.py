import os

import pytest

from tests.harness.s3_server import WEED, s3_server


@pytest.fixture(scope="session")
def s3():
    if not WEED.exists():
        pytest.skip("`make k8s-tools` installs the S3 server")
    with pytest.MonkeyPatch.context() as patch:
        # The client reads these, and must talk to nothing but the server on loopback.
        for name in list(os.environ):
            if name.upper().startswith("AWS_") or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        with s3_server() as server:
            yield server
