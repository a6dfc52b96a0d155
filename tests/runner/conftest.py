import pytest

from tests.runner.lakes import RememberingLake


@pytest.fixture
def lake(athena, tmp_path):
    return RememberingLake(tmp_path)
