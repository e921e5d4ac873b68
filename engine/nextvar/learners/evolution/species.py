"""What the steady-state loop needs to know of a kind of individual."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from numpy.random import Generator

from nextvar.learners.evolution.snapshot import Genome, Individual, Trained
from nextvar.policies.policy import Policy


@dataclass(frozen=True)
class Species[G: Genome](ABC):
    features: tuple[str, ...]
    actions: tuple[str, ...]

    @abstractmethod
    def draw(self, random: Generator) -> G: ...

    @abstractmethod
    def cross(self, mother: G, father: G, random: Generator) -> tuple[G, G]: ...

    @abstractmethod
    def mutate(self, genome: G, random: Generator) -> tuple[G, str]:
        """The mutant, and in words what changed."""

    def train(self, genome: G, seed: int) -> Trained | None:
        return None

    @abstractmethod
    def founder(self, start: Policy | None) -> Individual | None:
        """The first individual, which is this policy, if it is one of this species."""

    @abstractmethod
    def policy(self, individual: Individual) -> Policy: ...
