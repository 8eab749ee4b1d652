"""Draws an icon for each state: a white sign on a coloured disc, legible on any panel.

The signs differ as well as the colours. They are sent as pixels, which every tray can show with
nothing installed.
"""

from functools import cache

from PIL import Image, ImageDraw

Pixmap = tuple[int, int, bytes]  # width, height, ARGB

_Stroke = tuple[tuple[int, int], ...]  # the corners of a line with round ends; one makes a dot

_SIZES = (22, 32, 48, 64)
_GRID = 64  # the side of the square that the strokes are given in
_OVERSAMPLING = 4
_STROKE_WIDTH = 6


def _bars(*heights: int) -> list[_Stroke]:
    left = _GRID // 2 - 5 * (len(heights) - 1)
    return [
        ((left + 10 * number, 32 - height // 2), (left + 10 * number, 32 + height // 2))
        for number, height in enumerate(heights)
    ]


_MICROPHONE: list[_Stroke] = [
    ((29, 16), (29, 30), (32, 32), (35, 30), (35, 16), (32, 14), (29, 16)),
    ((18, 31), (21, 39), (27, 43), (37, 43), (43, 39), (46, 31)),
    ((32, 43), (32, 51)),
]
_HOURGLASS: list[_Stroke] = [((22, 17), (42, 17), (22, 47), (42, 47), (22, 17))]
_DOTS: list[_Stroke] = [((17, 32),), ((32, 32),), ((47, 32),)]
_LOUDSPEAKER: list[_Stroke] = [
    ((16, 28), (22, 28), (32, 18), (32, 46), (22, 36), (16, 36), (16, 28)),
    ((20, 32), (28, 26), (28, 38), (20, 32)),
    ((43, 21), (47, 28), (47, 36), (43, 43)),
]
_QUESTION_MARK: list[_Stroke] = [
    ((23, 22), (26, 16), (32, 14), (38, 16), (41, 22), (39, 28), (32, 33), (32, 37)),
    ((32, 49),),
]
_STRIKE: list[_Stroke] = [((16, 16), (48, 48))]

_GREY = "#6b7280"
_DRAWINGS = {
    "starting": (_GREY, _HOURGLASS),
    "idle": ("#2470cf", _bars(4, 18, 32, 16, 4)),
    "listening": ("#d92d20", _MICROPHONE),
    "thinking": ("#8b4fd6", _DOTS),
    "speaking": ("#16884a", _LOUDSPEAKER),
    "confirming": ("#c76a00", _QUESTION_MARK),
    "muted": (_GREY, _MICROPHONE + _STRIKE),
}


@cache
def pixmaps(state: str) -> list[Pixmap]:
    large = _draw(*_DRAWINGS[state])
    images = [large.resize((size, size), Image.Resampling.LANCZOS) for size in _SIZES]
    return [(image.width, image.height, _argb(image)) for image in images]


def _draw(colour: str, strokes: list[_Stroke]) -> Image.Image:
    side = _GRID * _OVERSAMPLING
    width = _STROKE_WIDTH * _OVERSAMPLING
    image = Image.new("RGBA", (side, side))
    draw = ImageDraw.Draw(image)
    draw.ellipse((0, 0, side - 1, side - 1), colour)
    for stroke in strokes:
        corners = [(x * _OVERSAMPLING, y * _OVERSAMPLING) for x, y in stroke]
        draw.line(corners, "white", width)
        radius = width / 2 if len(corners) > 1 else width * 0.8
        for x, y in corners:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), "white")
    return image


def _argb(image: Image.Image) -> bytes:
    red, green, blue, alpha = image.split()
    return Image.merge("RGBA", (alpha, red, green, blue)).tobytes()
