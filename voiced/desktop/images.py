"""Any picture as a small JPEG that shows what a viewer would, and says nothing more."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageOps

from voiced.errors import UsageError

LONGEST_SIDE = 1024
MAX_FILE_BYTES = 64 * 2**20
MAX_PIXELS = 110_000_000

# Named, because Pillow would hand some others to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_QUALITY = 85


def read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file} ({error.strerror}); check the path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{file} is over {MAX_FILE_BYTES // 2**20} MiB; give a smaller copy.")
    return convert(data, str(file))


def convert(data: bytes, name: str) -> bytes:
    """Of an animation, the first frame."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            ImageOps.exif_transpose(image, in_place=True)
            return as_jpeg(image)
    except Image.DecompressionBombError:
        raise UsageError(
            f"{name} has over {MAX_PIXELS // 10**6} megapixels; give a smaller copy."
        ) from None
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged files
        raise UsageError(
            f"{name} is damaged or no picture; give one of {', '.join(_FORMATS)}."
        ) from None


def as_jpeg(image: Image.Image) -> bytes:
    image = _eight_bits(image)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    page = Image.new("RGB", image.size, "white")  # a new image has no metadata
    page.paste(image, mask=image if image.mode == "RGBA" else None)
    jpeg = io.BytesIO()
    page.save(jpeg, "JPEG", quality=_QUALITY)
    return jpeg.getvalue()


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys to white, where it should scale them."""
    if not image.mode.startswith(("I", "F")):
        return image
    deep = image.convert("I").convert("F") if image.mode != "F" else image
    brightest = deep.getextrema()[1]
    assert isinstance(brightest, float)
    white = 65535 if image.mode.startswith("I;16") else brightest or 1
    return deep.point(lambda value: value * (255 / white)).convert("L")
