import pytest

from clickflock.errors import UserError
from clickflock.settings import Settings
from clickflock.settings.loading import load_settings


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "settings.toml").write_bytes(text.encode(encoding))
        return tmp_path / "settings.toml"

    return write


def test_flags_win_over_the_environment_which_wins_over_the_file(config, monkeypatch):
    file = config('[sessions]\ntimeout = "1m"\nlateness = "2m"\nmax_pages = 3\n[models]\nseed = 4')
    monkeypatch.setenv("CLICKFLOCK_SESSIONS__TIMEOUT", "5m")
    monkeypatch.setenv("CLICKFLOCK_SESSIONS__LATENESS", "1h30m")
    monkeypatch.setenv("CLICKFLOCK_MODELS__ENABLED", "paths, markov")
    settings = load_settings(file, ["models.seed=6"], {"sessions.timeout": "7s", "models.clusters": None})
    assert (settings.sessions.timeout, settings.sessions.lateness, settings.sessions.max_pages) == (
        7,
        5400,
        3,
    )
    assert (settings.models.seed, settings.models.enabled) == (6, ("paths", "markov"))


def test_set_takes_tables_and_addresses():
    settings = load_settings(None, ['site.rules=[{name="a", glob="/a=*"}]', "serve.listen=[::1]:80"], {})
    assert (settings.site.rules[0].glob, settings.serve.address) == ("/a=*", ("::1", 80))


def test_a_file_saved_by_notepad_reads_the_same(config):
    assert load_settings(config("[models]\r\nseed = 4\r\n", "utf-8-sig"), [], {}).models.seed == 4


def test_accents_in_a_file_are_composed_as_those_of_a_log_are(config):
    assert load_settings(config('goals = ["/cafe\u0301"]', "utf-8"), [], {}).goals.paths == ("/caf\xe9",)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("sessions.timeot=5m", "did you mean sessions.timeout"),
        ("lateness=5m", "did you mean sessions.lateness"),
        ("sessions.timeout=soon", "like 90s, 30m"),
        ("sessions.timeout=0", "greater than 0"),
        ("models.enabled=markow", "'markov'"),
        ("models.clusters=0", "models.clusters: it is auto, or a number"),
        ("serve.listen=8470", "HOST:PORT"),
        ('site.rules=[{name="a", regex="("}]', "regular expression"),
        ("sessions.timeout", "has no value"),
    ],
)
def test_a_bad_setting_is_named(assignment, message):
    with pytest.raises(UserError, match=message):
        load_settings(None, [assignment], {})


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [("a = ", "utf-8", "TOML"), ("a=1", "utf-16", "UTF-8"), ("a\xa0= 1", "utf-8", "no-break spaces")],
)
def test_a_bad_file_is_named(config, text, encoding, message):
    with pytest.raises(UserError, match=message):
        load_settings(config(text, encoding), [], {})


def test_recorded_settings_hold_no_secret_and_yield_to_given_ones():
    made = Settings(token="hush", visitor_key="hush", sessions={"timeout": 60, "lateness": 5})
    assert "hush" not in str(made.lasting())
    now = Settings(sessions={"timeout": 1800}).over(made.lasting())
    assert (now.sessions.timeout, now.sessions.lateness) == (1800, 5)
