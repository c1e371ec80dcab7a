"""A window for `render_mode="human"`, wherever Matplotlib can open one."""

from typing import Any

from future_energy_env.drawing import HEIGHT, WIDTH
from future_energy_env.drawing.raster import to_rgb

_PIXELS_PER_INCH = 120


class Window:
    def __init__(self, title: str) -> None:
        from matplotlib import pyplot

        self._pyplot = pyplot
        self._figure: Any = pyplot.figure(
            figsize=(WIDTH / _PIXELS_PER_INCH, HEIGHT / _PIXELS_PER_INCH)
        )
        if manager := self._figure.canvas.manager:
            manager.set_window_title(title)
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        # False without a display, and once the person has closed the window.
        self.is_open = self._figure.canvas.required_interactive_framework is not None
        if self.is_open:
            self._figure.canvas.mpl_connect("close_event", self._note_closed)
            self._figure.show()
        else:
            self.close()

    def _note_closed(self, event: object) -> None:
        self.is_open = False

    def show(self, svg: str) -> None:
        self._axes.clear()
        self._axes.set_axis_off()
        self._axes.imshow(to_rgb(svg))
        self._figure.canvas.draw()
        self._figure.canvas.flush_events()

    def close(self) -> None:
        self._pyplot.close(self._figure)
