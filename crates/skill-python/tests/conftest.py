import pytest

import skillgate


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def notices():
    return []


@pytest.fixture
def library_of(tmp_path, notices):
    """Opens a trusted project. A key without a slash is a skill's name."""

    def open_with(files):
        for path, text in files.items():
            file = tmp_path / ".agents/skills" / (path if "/" in path else f"{path}/SKILL.md")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return skillgate.Library(project=tmp_path, trust=True, home=False, on_notice=notices.append)

    return open_with
