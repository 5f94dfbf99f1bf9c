import pytest

from mecnet.cli import main


@pytest.fixture
def cli(capsys):
    """Calls the command, and gives its exit status, standard output and standard error."""

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return call
