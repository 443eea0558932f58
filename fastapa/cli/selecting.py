"""Marking targets with the mouse."""

from typing import Any

import numpy as np
lazy import matplotlib.pyplot as plt
lazy from matplotlib.backend_bases import MouseButton
lazy from matplotlib.widgets import RectangleSelector

from fastapa.io.rendering import colour_of

_HELP = "Drag a box round each target.    Backspace: undo.    Enter: track.    Escape: cancel."
_LEAST_DRAG = 3  # Screen pixels. Anything smaller was a click.
_INCHES = (11, 7)


def select_boxes(image: np.ndarray, title: str, first_id: int = 1) -> list[tuple[float, ...]]:
    """Show a frame in a window, and return the boxes drawn on it: left, top, width, height, in pixels from 0."""
    advice = "--select cannot open a window: it needs a display, and Tk or Qt (pip install PySide6)"
    try:
        figure = plt.figure(f"fastapa: {title}", _INCHES)
    except (ImportError, RuntimeError) as error:
        raise ValueError(f"{advice}; {error}") from None
    try:
        if figure.canvas.required_interactive_framework is None:
            raise ValueError(f"{advice}; or give --box or --boxes")
        selection = _Selection(figure, image, first_id)
        figure.show()
        figure.canvas.start_event_loop()  # Unlike a toolkit's own loop, this one hears Ctrl-C.
    finally:
        plt.close(figure)
    if not selection.marks:
        raise ValueError(f"no box was selected in {title}")
    return [box for box, _ in selection.marks]


class _Selection:
    def __init__(self, figure: Any, image: np.ndarray, first_id: int) -> None:
        self._canvas, self._first_id = figure.canvas, first_id
        self.marks: list[tuple[tuple[float, ...], list[Any]]] = []
        """Each box, with what shows it."""
        self._axes = figure.add_axes((0.01, 0.01, 0.98, 0.93), title=_HELP)
        self._axes.imshow(image, extent=(0, image.shape[1], image.shape[0], 0))
        self._axes.set(xticks=[], yticks=[], autoscale_on=False)
        self._axes.format_coord = "x={:.0f}  y={:.0f}".format
        self._selector = RectangleSelector(
            self._axes,
            self._add,
            useblit=True,
            button=MouseButton.LEFT,
            minspanx=_LEAST_DRAG,
            minspany=_LEAST_DRAG,
            spancoords="pixels",
            props={"fill": False, "edgecolor": "white", "linewidth": 1.5},
        )
        self._canvas.mpl_disconnect(self._canvas.manager.key_press_handler_id)  # Its Backspace would undo a zoom.
        self._canvas.mpl_connect("key_press_event", self._press)
        self._canvas.mpl_connect("close_event", lambda _: self._canvas.stop_event_loop())

    def _add(self, press: Any, release: Any) -> None:
        left, right, top, bottom = self._selector.extents  # In order, whichever way the mouse went.
        if min(right - left, bottom - top) * self._axes.transData.get_matrix()[0, 0] < _LEAST_DRAG:
            return
        target = self._first_id + len(self.marks)
        colour = tuple(part / 255 for part in colour_of(target))
        shown = [
            *self._axes.plot([left, right, right, left, left], [top, top, bottom, bottom, top], color=colour),
            self._axes.text(left, top, str(target), va="bottom", backgroundcolor=colour, clip_on=True),
        ]
        self.marks.append((tuple(round(float(side), 1) for side in (left, top, right - left, bottom - top)), shown))
        self._selector.clear()
        self._canvas.draw_idle()

    def _press(self, event: Any) -> None:
        if event.key in ("backspace", "delete") and self.marks:
            for artist in self.marks.pop()[1]:
                artist.remove()
            self._canvas.draw_idle()
        if event.key == "escape":
            self.marks.clear()
        if event.key in ("enter", "escape"):
            self._canvas.stop_event_loop()
