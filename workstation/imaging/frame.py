"""One decoded frame, ready to be shown at any size under any window."""

import math

import numpy as np

from workstation.domain.geometry import Grid
from workstation.imaging.reduction import halve
from workstation.imaging.source import Decoded
from workstation.imaging.windowing import Window, look_up

_COARSEST = 512


class Frame:
    """Build it on a worker. Its pixels never change, so any thread may then read it."""

    def __init__(self, decoded: Decoded, is_preview: bool = False) -> None:
        levels = [decoded.codes]
        while max(levels[-1].shape[:2]) > _COARSEST and min(levels[-1].shape[:2]) > 1:
            levels.append(halve(levels[-1]))
        self.levels = tuple(levels)
        self.is_preview = is_preview
        self.is_colour = decoded.codes.ndim == 3
        self.nbytes = sum(level.nbytes for level in levels) + decoded.tone.values.nbytes
        self._tone = decoded.tone
        self._grid = decoded.grid
        self.windows = self._windows()

    def _windows(self) -> tuple[Window, ...]:
        tone = self._tone
        if self.is_colour:
            return (tone.full_range(),)
        if tone.given():
            return (*tone.windows, tone.full_range(), tone.automatic(self.levels[-1]))
        # A default must not depend on the layout, as the edges of coarser levels do.
        return tone.automatic(self.levels[0]), tone.full_range()

    def grid(self, level: int = 0) -> Grid:
        rows, columns = self.levels[level].shape[:2]
        width, height = self._grid.cell * 2**level * (columns, rows)
        return Grid((rows, columns), self._grid.left, self._grid.top, float(width), float(height))

    def level_for(self, stored_per_screen_pixel: float) -> int:
        """The coarsest level that still has a cell for each screen pixel."""
        cells = stored_per_screen_pixel / self._grid.cell.max()
        return min(int(math.log2(max(cells, 1.0))), len(self.levels) - 1)

    def table(self, window: Window | None = None, invert: bool = False) -> np.ndarray:
        return self._tone.table(window or self.windows[0], invert)

    def show(
        self, codes: np.ndarray, window: Window | None = None, invert: bool = False
    ) -> np.ndarray:
        return look_up(self.table(window, invert), codes)

    def dragged(self, window: Window, brighter: float, contrast: float) -> Window:
        """The window moved by a fraction of its width and narrowed by a factor."""
        return self._tone.dragged(window, brighter, contrast)

    def values(self, codes: np.ndarray) -> np.ndarray:
        """Modality values for statistics: flat, without padding."""
        return self._tone.values[codes[codes > 0] if self._tone.padded else codes.ravel()]
