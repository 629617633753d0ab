"""Every setting, typed. Flags win over the environment, which wins over the TOML file."""

from typing import Any, Literal

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from clickflock.settings.centres import FuzzySettings, PathSettings
from clickflock.settings.formats import FormatSettings
from clickflock.settings.goals import GoalSettings
from clickflock.settings.models import MarkovSettings, ModelSettings
from clickflock.settings.section import Section
from clickflock.settings.serve import ServeSettings
from clickflock.settings.sessions import CleaningSettings, SessionSettings, SiteSettings, VisitorSettings
from clickflock.settings.sources import KafkaSettings, SourceSettings
from clickflock.settings.state import ExportSettings, StateSettings
from clickflock.settings.worker import WorkerSettings

_LASTING = {"cleaning", "visitor", "sessions", "site", "models", "markov", "fuzzy", "paths", "goals"}


class LogSettings(Section):
    level: Literal["debug", "info", "warning", "error"] = "info"
    """The least level that is logged."""
    format: Literal["text", "json"] = "text"
    """How the log on standard error is written."""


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
    goals: GoalSettings = GoalSettings()
    state: StateSettings = StateSettings()
    export: ExportSettings = ExportSettings()
    serve: ServeSettings = ServeSettings()
    worker: WorkerSettings = WorkerSettings()
    log: LogSettings = LogSettings()

    @property
    def reads_sequences(self) -> bool:
        return self.format.name == "sequences"

    def secret(self, name: Literal["token", "metrics_token", "visitor_key"]) -> str | None:
        value: SecretStr | None = getattr(self, name)
        return value.get_secret_value() if value else None

    def lasting(self) -> dict[str, Any]:
        """The settings that shape sessions and models, which a snapshot records. None is a secret."""
        recorded = self.model_dump(mode="json", include=_LASTING, exclude_defaults=True)
        return recorded | ({"format": {"name": "sequences"}} if self.reads_sequences else {})

    def over(self, recorded: dict[str, Any]) -> "Settings":
        """These settings, with the recorded ones in place of defaults that the user did not ask for."""
        sections = {
            name: type(section := getattr(self, name))(**values | section.model_dump(exclude_unset=True))
            for name, values in recorded.items()
        }
        return self.model_copy(update=sections)
