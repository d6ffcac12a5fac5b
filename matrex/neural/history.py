"""How far a training run has come."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Validation:
    updates: int
    epochs: float
    seconds: float
    loss: float  # Training cross-entropy for each target piece, in nats, since the validation before.
    bleu: float


@dataclass
class History:
    updates: int = 0
    seconds: float = 0.0  # Over all the sittings of a run that was resumed.
    progress: float = 0.0  # Through the schedule, from 0 to 1.
    validations: list[Validation] = field(default_factory=list)

    def best(self, count: int) -> list[Validation]:
        """Of two that are level, the later is taken as the better."""
        return sorted(self.validations, key=lambda point: (-point.bleu, -point.updates))[:count]

    @property
    def since_best(self) -> int:
        return sum(point.updates > self.best(1)[0].updates for point in self.validations)
