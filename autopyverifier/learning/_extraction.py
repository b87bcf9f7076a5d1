"""Where the fields that a model extracts meet the rest of `learn`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from autopyverifier.export import Card, Rule
from autopyverifier.learning._familiar import fields_read
from autopyverifier.learning._settings import Settings
from autopyverifier.llm import Usage
from autopyverifier.rows import Row
from autopyverifier.verifier import make_extractor


class Extraction:
    """Fills the fields that the user's bundles require and the rows lack, if a model is named."""

    def __init__(
        self, settings: Settings, requires: Mapping[str, str], rows: Sequence[Row]
    ) -> None:
        lacking = {
            field: use
            for field, use in requires.items()
            if any(field not in row.context for row in rows)
        }
        self.extractor = make_extractor(settings.extract, settings.search.base_url, lacking)

    def fill(self, rows: Sequence[Row]) -> Sequence[Row]:
        return self.extractor.fill_all(rows) if self.extractor else rows

    def narrow(self, rule: Rule) -> dict[str, str]:
        """From now on, pay only for the fields that this rule reads. Returns them."""
        if not self.extractor:
            return {}
        fields = self.extractor.fields
        self.extractor.fields = {field: fields[field] for field in fields_read(rule, fields)}
        return self.extractor.fields

    def add_to(self, card: Card) -> Card:
        """The card with the model that extracted, and its tokens."""
        if not self.extractor:
            return card
        client = self.extractor.client
        models = {**card.models, "extract": [client.model]}
        tokens = asdict(Usage(**card.tokens) + client.usage)
        return replace(card, models=models, tokens=tokens, extracted=self.extractor.fields)
