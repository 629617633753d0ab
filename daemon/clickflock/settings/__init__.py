"""Every setting, typed. Flags win over the environment, which wins over the TOML file."""

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from clickflock.settings.centres import FuzzySettings, PathSettings
from clickflock.settings.formats import FormatSettings
from clickflock.settings.models import MarkovSettings, ModelSettings
from clickflock.settings.serve import ServeSettings
from clickflock.settings.sessions import CleaningSettings, SessionSettings, SiteSettings, VisitorSettings
from clickflock.settings.sources import KafkaSettings, SourceSettings
from clickflock.settings.state import ExportSettings, StateSettings


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CLICKFLOCK_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    token: SecretStr | None = None
    """The bearer token of the API."""
    metrics_token: SecretStr | None = None
    """A token that opens `/metrics` alone."""
    visitor_key: SecretStr | None = None
    """The secret that visitors are hashed with. Without it, one is generated and kept in the state."""

    source: SourceSettings = SourceSettings()
    kafka: KafkaSettings = KafkaSettings()
    format: FormatSettings = FormatSettings()
    cleaning: CleaningSettings = CleaningSettings()
    visitor: VisitorSettings = VisitorSettings()
    sessions: SessionSettings = SessionSettings()
    site: SiteSettings = SiteSettings()
    models: ModelSettings = ModelSettings()
    markov: MarkovSettings = MarkovSettings()
    fuzzy: FuzzySettings = FuzzySettings()
    paths: PathSettings = PathSettings()
    state: StateSettings = StateSettings()
    export: ExportSettings = ExportSettings()
    serve: ServeSettings = ServeSettings()
