"""The options of `score` that shape the matching: checked, and turned into a criterion."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rocular.data.places import Places
from rocular.errors import RocularError
from rocular.options.checks import check_choice, flag
from rocular.options.choices import Anchor, MaskUnit, MatchName, RuleName, Space
from rocular.scoring.contacts import Criterion

BOX_OVERLAP, MAP_OVERLAP = 0.5, 0.1
# CAMELYON16 reads its masks at level 5 of slides that were scanned at 0.243 µm.
CAMELYON_SCALE, CAMELYON_PIXEL = 32.0, 0.243

_CHOICES = {"match": MatchName, "anchor": Anchor, "mask_unit": MaskUnit, "space": Space}


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for. The attributes are the options of `score`; None is the default."""

    rule: RuleName
    match: MatchName | None
    distance: float | None
    overlap: float | None
    duplicates_are_false: bool
    anchor: Anchor | None
    category: str | None
    match_on: tuple[str, ...] | None
    space: Space | None
    mask_scale: float | None
    mask_value: int | None
    mask_unit: MaskUnit | None
    pixel_size: float | None
    cut: float | None

    def __post_init__(self) -> None:
        check_choice("--rule", self.rule, RuleName)
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                check_choice(flag(name), getattr(self, name), choices)
        for name in ("distance", "mask_scale", "pixel_size"):
            if (value := getattr(self, name)) is not None and not 1e-9 < value < 1e15:
                raise RocularError(f"{flag(name)} is {value:g}. Give a length above 0.")
        if self.overlap is not None and not 0.001 <= self.overlap <= 1:
            raise RocularError(f"--overlap is {self.overlap:g}. Give a fraction from 0.001 to 1.")
        if self.cut is not None and not math.isfinite(self.cut):
            raise RocularError(f"--cut is {self.cut:g}. Give a finite number.")
        self._check_combination()

    def _check_combination(self) -> None:
        if self.needs_overlap:
            self._refuse(["distance"], "marks are matched by overlap")
        if self.match == "centre" and (self.overlap or self.rule == "picai"):
            raise RocularError(
                "--match centre goes with neither --overlap nor --rule picai. Leave one out."
            )
        if self.rule != "camelyon16":
            self._refuse(["pixel_size"], "only --rule camelyon16 measures its masks")
        if self.rule in ("camelyon16", "picai"):
            self._refuse(["mask_unit"], f"--rule {self.rule} says what a lesion is")
        if self.space not in (None, "voxel"):
            self._refuse(["mask_scale"], "the masks' own headers give their scale")

    @property
    def needs_overlap(self) -> bool:
        """Whether the user asked for overlap, outright or through the rule."""
        return self.match == "overlap" or self.overlap is not None or self.rule == "picai"

    @property
    def scale(self) -> float:
        """The marks' units in one voxel of a mask."""
        return self.mask_scale or (CAMELYON_SCALE if self.rule == "camelyon16" else 1.0)

    @property
    def micrometres(self) -> float:
        """The size of one of the marks' pixels, for CAMELYON16's masks."""
        return self.pixel_size or CAMELYON_PIXEL

    def criteria(self, inputs: Sequence[Places], lesions: Places) -> list[Criterion]:
        """Choose how each input's marks hit. All tables get one criterion, for fairness."""
        shapes = {marks.shape for marks in inputs}
        self._check_fit(inputs, lesions)
        boxes = lesions.shape == "boxes" and shapes == {"boxes"}
        least = self.overlap or (MAP_OVERLAP if self.rule == "picai" else BOX_OVERLAP)
        by_centre = not boxes or self.match == "centre" or self.distance
        of_tables = Criterion(
            None if by_centre else least, self.distance, self.space or "voxel", self.scale
        )
        of_maps = Criterion(self.overlap or MAP_OVERLAP)
        return [of_maps if marks.shape == "regions" else of_tables for marks in inputs]

    def in_force(self, criteria: Sequence[Criterion], lesions: Places) -> dict[str, Any]:
        """The options that had a say, with the defaults that were chosen."""
        overlap = next((each.overlap for each in criteria if each.overlap), None)
        options = asdict(self) | {"match": "overlap" if overlap else "centre", "overlap": overlap}
        if lesions.shape == "regions" and not all(each.overlap for each in criteria):
            options |= {"space": self.space or "voxel", "mask_scale": self.scale}
        if lesions.shape == "regions" and self.rule == "camelyon16":
            options |= {"pixel_size": self.micrometres}
        return options

    def check_images(self, *, lesion_masks: bool, masks: bool, maps: bool, tables: bool) -> None:
        """Refuse the options of images that are not among the inputs, as they have no effect."""
        if not masks:
            self._refuse(["space", "mask_scale"], "there are no masks")
        if not lesion_masks:
            self._refuse(["mask_value", "mask_unit", "pixel_size"], "the lesions are not masks")
        if not tables:
            self._refuse(["space", "mask_scale"], "detection maps share the voxels of the masks")
        if not maps:
            self._refuse(["cut"], "there are no detection maps")

    def _check_fit(self, inputs: Sequence[Places], lesions: Places) -> None:
        if lesions.shape == "regions":
            self._refuse(["distance"], "the lesions are masks")
        for marks in inputs:
            pairing = f"{marks.name} holds {marks.shape} and {lesions.name} holds {lesions.shape}"
            if marks.shape == "regions" and self.match == "centre":
                raise RocularError("Detection maps are matched by overlap. Leave out --match.")
            # Beside detection maps, --overlap is theirs, and points still go by their place.
            for_maps = self.rule != "picai" and any(each.shape == "regions" for each in inputs)
            can_overlap = marks.shape == lesions.shape and marks.shape != "points"
            if self.needs_overlap and not can_overlap and not for_maps:
                raise RocularError(
                    f"{pairing}. Overlap needs boxes against boxes, or detection maps against "
                    "masks. Leave out --overlap, --match and --rule picai."
                )

    def _refuse(self, names: Sequence[str], reason: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise RocularError(f"{flag(name)} does not apply, as {reason}. Leave it out.")
