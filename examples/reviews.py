"""Made-up reviews and the sentiment model that reads them, for text.py and the model server."""

import random
from collections.abc import Callable, Sequence

from transformers import AutoModelForSequenceClassification, AutoTokenizer

from driftgauge.extraction import Extracted, Extractor

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

FILMS = ["plot", "acting", "script", "music", "ending", "cast", "dialogue", "pacing", "editing", "villain"]
PARCELS = ["refund", "courier", "invoice", "packaging", "warranty", "tracking link", "charger", "hotline"]
OPENINGS = ["", "Honestly, ", "For me ", "Overall, ", "Again ", "In the end ", "I admit ", "As expected, "]
VERBS = ["was", "is", "felt", "seemed", "proved"]
DEGREES = ["", "rather ", "very ", "truly ", "a bit ", "mostly "]
VERDICTS = [
    *("wonderful", "clever", "good", "charming", "superb", "solid", "refreshing", "flawless"),
    *("dull", "awful", "slow", "confusing", "weak", "tiresome", "sloppy", "forgettable"),
]


def reviews(subjects: Sequence[str], count: int, rng: random.Random) -> list[str]:
    parts = (OPENINGS, subjects, VERBS, DEGREES, VERDICTS)
    return ["{}the {} {} {}{}.".format(*map(rng.choice, parts)) for _ in range(count)]


def load_classifier() -> Callable[[list[str]], Extracted]:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(MODEL)
    extractor = Extractor(model, layer="distilbert", pooling="first")
    return lambda texts: extractor(**tokenizer(texts, padding=True, truncation=True, return_tensors="pt"))
