import pytest
from serving import serving
from sounds import DATA


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    models = "-m", "balanced", "-m", DATA / "models" / "vq-1.tongues"
    with serving(tmp_path_factory.mktemp("server"), *models) as running:
        yield running
