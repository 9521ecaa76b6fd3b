"""Simulated marks, lesions, masks and maps."""

import numpy as np
import polars as pl

import rocular

DETECTION = rocular.demo_path().parent / "detection"
TWO_LESIONS = {"case": ["a", "b"], "x": [10, 40], "y": [10, 40], "diameter": [6, 6]}


def score(marks, lesions=TWO_LESIONS, cases=("a", "b", "c"), **options):
    return rocular.score(marks, lesions=lesions, cases=cases, **{"draws": 0} | options)


def points(*rows):
    """Marks from (case, x, y, rating)."""
    return pl.DataFrame(rows, ["case", "x", "y", "rating"], orient="row")


def boxes(*rows):
    """Boxes from (case, xmin, ymin, xmax, ymax), with a rating for marks."""
    names = ["case", "xmin", "ymin", "xmax", "ymax", "rating"]
    return pl.DataFrame(rows, names[: len(rows[0])], orient="row")


def crowded(rng, count, shape, dimensions, cases, *, rated=False):
    """Points, discs or boxes in a field so small that many of them touch."""
    table = {"case": rng.integers(0, cases, count).astype(str)}
    for axis in "xyz"[:dimensions]:
        at, half = rng.uniform(-6, 6, count), rng.uniform(2, 6, count)
        box = {f"{axis}min": at - half, f"{axis}max": at + half}
        table |= box if shape == "boxes" else {axis: at}
    if shape == "discs":
        table["diameter"] = rng.uniform(2, 14, count)
    if rated:
        table["rating"] = rng.normal(size=count)
    return pl.DataFrame(table)


def _paint(image, low, size, value):
    image[tuple(slice(max(a, 0), a + n) for a, n in zip(low, size, strict=True))] = value


def masks_and_maps(seed, cases=40, shape=(10, 48, 48)):
    """Binary masks of up to three blocks, and maps with candidates near them and elsewhere."""
    rng, masks, maps = np.random.default_rng(seed), {}, {}
    for case in map(str, range(cases)):
        masks[case], maps[case] = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
        blocks = [(rng.integers(0, shape), rng.integers(3, 11, 3)) for _ in range(rng.integers(4))]
        for low, size in blocks:
            _paint(masks[case], low, size, 1)
        near = [(low + rng.integers(-2, 3, 3), size) for low, size in blocks]
        others = [(rng.integers(0, shape), rng.integers(2, 7, 3)) for _ in range(rng.integers(5))]
        for at, (low, size) in enumerate(near + others):
            _paint(maps[case], low, size, rng.uniform(0.3 if at < len(near) else 0.05, 1))
        # A gap splits some candidates in two, which then compete for one lesion.
        maps[case][:, :, 3::8] = 0
        maps[case][:, :, 4::16] *= 0.5
    return masks, maps


def slides(seed, cases=12, side=260):
    """Level-5 masks with blobs and rings of all sizes, and marks in full-resolution pixels."""
    rng, masks, rows = np.random.default_rng(seed), {}, []
    y, x = np.mgrid[:side, :side]
    for case in map(str, range(cases)):
        masks[case] = np.zeros((side, side), np.uint8)
        for _ in range(rng.integers(6)):
            (cx, cy), (a, b) = rng.integers(0, side, 2), rng.uniform(2, 28, 2)
            reach = ((x - cx) / a) ** 2 + ((y - cy + (x - cx) / 2) / b) ** 2
            masks[case][(reach < 1) & (reach >= rng.choice([0, 0.7]))] = 255
            for at in np.clip(rng.normal([cx, cy], 10, (3, 2)), 0, side - 1):
                rows.append((case, *(32 * at).astype(int).tolist(), rng.uniform(0.3, 1)))
        for at in rng.integers(0, 32 * side, (12, 2)).tolist():
            rows.append((case, *at, rng.uniform(0.01, 0.8)))
    return masks, points(*rows)


def coco_files(seed, images=30):
    """COCO annotations of two categories with some crowds, and detections near them."""
    rng, annotations, detections = np.random.default_rng(seed), [], []
    for image in range(images):
        for _ in range(rng.integers(6)):
            box = np.append(rng.uniform(0, 40, 2), rng.uniform(15, 40, 2))
            entry = {"image_id": image, "category_id": int(rng.choice([1, 1, 7]))}
            crowd = {"iscrowd": int(rng.random() < 0.15), "id": len(annotations) + 1, "area": 500}
            annotations.append(entry | crowd | {"bbox": box.tolist()})
            for _ in range(rng.integers(4)):
                moved = np.abs(box + rng.normal(0, 4, 4))
                detections.append(entry | {"bbox": moved.tolist(), "score": rng.random()})
    truth = {
        "images": [{"id": image, "file_name": f"{image}.png"} for image in range(images)],
        "annotations": annotations,
        "categories": [{"id": 1, "name": "nodule"}, {"id": 7, "name": "mass"}],
    }
    return truth, detections
