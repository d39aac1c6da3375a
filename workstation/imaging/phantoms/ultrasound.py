"""A generated B-mode scan of a breast lesion, inside a scanner's frame."""

import cv2
import numpy as np

from workstation.imaging.phantoms.texture import (
    Phantom,
    blur,
    coordinates,
    lobulation,
    noise,
    step,
)

FRAME = (720, 960)
SCAN = (150, 90, 790, 650)  # left, top, right and bottom, the last two just outside
_PIXEL_MM = 0.06
_LESION_MM = (20.5, 13.5)


def ultrasound(seed: int = 0) -> Phantom:
    rng = np.random.default_rng(seed)
    left, top, right, bottom = SCAN
    shape = (bottom - top, right - left)
    x, y = coordinates(shape, _PIXEL_MM)
    decibels = _with_lesion(rng, _layers(rng, x, y), x, y) - 0.2 * y
    pixels = _scanner_frame()
    pixels[top:bottom, left:right] = _speckled(rng, decibels)
    lesion = (left + _LESION_MM[0] / _PIXEL_MM, top + _LESION_MM[1] / _PIXEL_MM)
    return Phantom(pixels, _PIXEL_MM, lesion)


def _layers(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The echo of skin, fat, gland and muscle, in decibels."""
    shape = (y.size, x.size)
    depth = y + noise(rng, shape, 150, 1.3, rough=0.35) * 1.1 * np.tanh(y / 9) ** 2
    sheets = noise(rng, shape, 48, 4, rough=0.3)
    walls = np.exp(-((sheets * 7) ** 2)) * step(noise(rng, shape, 50, 2, rough=0) + 0.3)
    fat = -25 + 1.3 * noise(rng, shape, 14, 5) + 12 * walls
    gland = -13.5 - 11 * step(2 * noise(rng, shape, 20, 4, rough=0.6) - 1.2)
    muscle = -27 + 11 * step(2 * noise(rng, shape, 6, 16) - 1.6)
    decibels = np.full(shape, -11, np.float32)
    for starts, layer in ((1.5, fat), (8.5, gland), (21, fat), (24, muscle), (30.5, fat - 8)):
        decibels += step((depth - starts) / 0.3) * (layer - decibels)
    for fascia in (24, 30.5):
        decibels += 11 * np.exp(-(((depth - fascia) / 0.3) ** 2))
    return decibels


def _with_lesion(
    rng: np.random.Generator, decibels: np.ndarray, x: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """Dark and irregular, with a bright rim and a shadow behind it."""
    across, down = (x - _LESION_MM[0]) / 6.2, (y - _LESION_MM[1]) / 5.4
    reach = np.hypot(across, down) / lobulation(rng, np.arctan2(down, across), 0.15)
    reach += 0.07 * noise(rng, decibels.shape, 22, 1.8)
    inside = step((1 - reach) * 8)
    echo = -37 + 2.4 * noise(rng, decibels.shape, 22, 1.8)
    shadow = blur(np.cumsum(inside, axis=0), 10) * _PIXEL_MM * 0.7
    rim = 3 * np.exp(-(((reach - 1.2) / 0.2) ** 2))
    return (decibels + rim) * (1 - inside) + echo * inside - shadow * (1 - 0.6 * inside)


def _speckled(rng: np.random.Generator, decibels: np.ndarray) -> np.ndarray:
    """Random scatterers under a beam that is wider than it is long, compounded over three looks."""
    amplitude = (10 ** (decibels / 20)).astype(np.float32)
    power = np.zeros(decibels.shape, np.float32)
    for _ in range(6):
        echoes = amplitude * rng.standard_normal(decibels.shape, np.float32)
        power += cv2.GaussianBlur(echoes, (0, 0), sigmaX=3.2, sigmaY=1.1) ** 2
    level = 10 * np.log10(power * 4 * np.pi * 3.2 * 1.1 / 6 + 1e-5)
    return (255 * ((level + 50) / 46).clip(0, 1) ** 1.6).astype(np.uint8)


def _scanner_frame() -> np.ndarray:
    left, top, right, bottom = SCAN
    frame = np.zeros(FRAME, np.uint8)
    frame[:44] = 38
    frame[top + 40 : top + 296, 100:114] = np.arange(255, -1, -1)[:, None]
    texts = [("SYNTHETIC - NOT A PATIENT", 20, 28), ("L12-5   Breast", right - 10, 28)]
    texts += [
        (line, right + 75, top + 60 + 26 * n) for n, line in enumerate(("2D", "12 MHz", "Gn 54"))
    ]
    texts.append(("LEFT  2:00  6 cm FN", left, bottom + 36))
    for mm in range(0, int((bottom - top) * _PIXEL_MM) + 1, 5):
        y = top + round(mm / _PIXEL_MM)
        cv2.line(frame, (right + 10, y), (right + (16 if mm % 10 else 22), y), 200)
        if mm % 10 == 0:
            texts.append((str(mm // 10), right + 28, y + 5))
    for words, x, y in texts:
        cv2.putText(frame, words, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 215, 1, cv2.LINE_AA)
    return frame
