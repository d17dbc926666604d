"""Zero-shot classification of a stored image vector, which needs only the text model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import softmax

from memory_schema.geometry.vectors import unpack
from ray_jobs.models.embedder import TextEmbedder

_encoder = cache(TextEmbedder)


@cache
def _vectors(space: str, wordings: tuple[str, ...]) -> np.ndarray:
    return _encoder(space).embed_fixed(wordings)


@dataclass(frozen=True, eq=False)
class ZeroShotClassifier:
    """Classes, each with its prompts. A class's probability is the sum of its prompts'.

    It can be a stage's parameter, so that a change of prompt changes the recipe.
    """

    prompts: Mapping[str, Sequence[str]]

    def _totals(self, space: str, vector_f16: bytes) -> np.ndarray:
        wordings = tuple(wording for own in self.prompts.values() for wording in own)
        owners = [at for at, own in enumerate(self.prompts.values()) for _ in own]
        logits = _encoder(space).logits(_vectors(space, wordings) @ unpack(vector_f16))
        return np.bincount(owners, softmax(logits))

    def log_odds(self, space: str, vector_f16: bytes) -> float:
        """Return the log-odds of the first class against all the others."""
        first, *others = self._totals(space, vector_f16) + 1e-9
        return float(np.log(first / sum(others)))

    def chances(self, space: str, vector_f16: bytes) -> dict[str, float]:
        totals = self._totals(space, vector_f16)
        return {
            name: round(float(total), 2) for name, total in zip(self.prompts, totals, strict=True)
        }

    def best(self, space: str, vector_f16: bytes) -> tuple[str, float]:
        return max(self.chances(space, vector_f16).items(), key=lambda option: option[1])
