"""Small labelled sets, made on the spot."""

import cv2
import numpy as np


def write_texture(path, seed, shape=(64, 80)):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), texture(seed, shape))
    return path


def texture(seed, shape=(64, 80)):
    noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    return (110 + 60 * cv2.GaussianBlur(noise, (0, 0), 1)).clip(0, 255).astype(np.uint8)


def write_set(root, patients=12, folds=("0", "1", "test"), shuffled=False, first_seed=0):
    """Each image has a disc, striped where it is malignant. `shuffled` makes labels meaningless."""
    (root / "images").mkdir(parents=True)
    kinds = np.arange(patients) % 2
    labels = np.random.default_rng(0).permutation(kinds) if shuffled else kinds
    images, lesions = ["file,group,label,fold"], ["file,x,y,w,h,label"]
    rows, columns = np.indices((128, 128))
    for patient in range(patients):
        pixels = texture(first_seed + patient, (128, 128))
        x, y = 34 + 7 * (patient % 9), 40 + 11 * (patient % 5)
        disc = np.hypot(columns - x, rows - y) < 20
        pixels[disc] = (240 - kinds[patient] * 200 * (columns // 3 % 2))[disc]
        name, label = f"images/{patient}.png", ("benign", "malignant")[labels[patient]]
        cv2.imwrite(str(root / name), pixels)
        images.append(f"{name},p{patient},{label},{folds[patient // 2 % len(folds)]}")
        lesions.append(f"{name},{x - 20},{y - 20},40,40,{label}")
    (root / "images.csv").write_text("\n".join(images))
    (root / "lesions.csv").write_text("\n".join(lesions))
    return root
