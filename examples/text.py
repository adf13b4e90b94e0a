"""A sentiment model for film reviews starts to get reviews of deliveries. Run: python -m examples.text"""

import random

from examples.backtest import backtest
from examples.reviews import FILMS, PARCELS, load_classifier, reviews

rng = random.Random(0)
classify = load_classifier()

backtest(
    usual=(classify(reviews(FILMS, 100, rng)) for _ in range(20)),
    changed=(classify(reviews(FILMS, 50, rng) + reviews(PARCELS, 50, rng)) for _ in range(2)),
    window=100,
)
