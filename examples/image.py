"""A camera goes out of focus in front of a ResNet. Run: python -m examples.image

The inputs are random crops of the two photographs that come with scikit-learn.
"""

import random

import numpy as np
import torch
from PIL import Image, ImageFilter
from sklearn.datasets import load_sample_images
from transformers import AutoModelForImageClassification

from driftgauge.extraction import Extracted, Extractor
from examples.backtest import backtest

SIDE = 96
IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

rng = random.Random(0)
photographs = [Image.fromarray(pixels) for pixels in load_sample_images().images]
model = AutoModelForImageClassification.from_pretrained("microsoft/resnet-18")
extractor = Extractor(model, layer="resnet.pooler", pooling="flatten")


def crop(blur: float) -> Image.Image:
    photograph = rng.choice(photographs)
    left, top = (rng.randrange(length - SIDE) for length in photograph.size)
    return photograph.crop((left, top, left + SIDE, top + SIDE)).filter(ImageFilter.GaussianBlur(blur))


def classify(images: list[Image.Image]) -> Extracted:
    pixels = (np.array(images) / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
    return extractor(torch.from_numpy(pixels).float().permute(0, 3, 1, 2))


backtest(
    usual=(classify([crop(blur=0) for _ in range(50)]) for _ in range(40)),
    changed=(classify([crop(blur=2) for _ in range(50)]) for _ in range(4)),
    window=100,
)
