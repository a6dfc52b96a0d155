import pytest

from lakepact.cli.local import local_application
from lakepact.local.serving import serving
from tests.stack.on_call import OnCall
from tests.stack.shop import Shop
from tests.support.commands import lakepact


@pytest.fixture
def shop(cloud, tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def on_call(stack, monkeypatch):
    return OnCall(stack, monkeypatch)


@pytest.fixture
def on_stack(stack, monkeypatch):
    """Runs a command. Wherever it would wait, the stack's functions work."""
    monkeypatch.setattr("lakepact.aws.client.sleep", lambda _: stack.settle())

    def run(*arguments):
        with stack.in_place_of_aws():
            return lakepact(*arguments, "--stack", address)

    with serving(local_application(stack)) as address:
        yield run
