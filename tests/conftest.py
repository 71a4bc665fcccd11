from contextlib import suppress

import pytest
from hypothesis import settings

import tongues
from tongues.storage.files import cache_folder

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_feature_cache(tmp_path_factory, worker_id):
    """Built networks are shared with the user's cache, since they are large. Features are shared
    only among this run's processes.
    """
    models = cache_folder() / "models"
    models.mkdir(parents=True, exist_ok=True)
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "cache"
    folder.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        (folder / "models").symlink_to(models.resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TONGUES_CACHE", str(folder))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TONGUES_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def model():
    return tongues.load()
