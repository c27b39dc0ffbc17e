"""Settings that are true or false."""

import pytest

from gitork.errors import OrkError
from gitork.repo.settings import Settings
from support.skills import edit


@pytest.mark.parametrize("value", ["", "No", "OFF", "0", "00", "0x0", "True", "on", "-1", "2k"])
def test_a_boolean_is_read_as_git_reads_it(repo, value):
    by_git = repo.git("-c", f"a.b={value}", "config", "--type=bool", "a.b")
    assert Settings([f"a.b\n{value}"]).enabled("a.B") == (by_git == "true")


@pytest.mark.parametrize("value", ["none", "n", "flase", "1.0"])
def test_any_other_value_is_refused(value):
    with pytest.raises(OrkError, match=f'a.B is "{value}"'):
        Settings([f"a.b\n{value}"]).enabled("a.B")


@pytest.mark.parametrize("key", ["ork.bumpPlugins", "ork.allowNetwork", "ork.allowCommandChecks"])
def test_never_does_not_turn_a_setting_on(sealed, key):
    sealed.write(".claude-plugin/plugin.json", '{"name": "kit", "version": "0.4.0"}')
    sealed.commit()
    sealed.git("config", key, "never")
    edit(sealed, 3)
    assert f'{key} is "never"' in sealed.ork("promote", "notes", code=2).stderr
