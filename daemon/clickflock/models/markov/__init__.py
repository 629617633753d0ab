"""A mixture of Markov chains over categories (Cadez, Heckerman, Meek, Smyth and White, 2000)."""

from clickflock.models.markov.model import Markov

MODEL = Markov
