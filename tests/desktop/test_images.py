import io
import struct
import zlib

import pytest
from PIL import ExifTags, Image

from voiced.desktop import images
from voiced.errors import UsageError


def saved(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def seen(data):
    return Image.open(io.BytesIO(images.convert(data, "It")), formats=["JPEG"])


def plain(mode, colour):
    return Image.new(mode, (16, 16), colour)


@pytest.mark.parametrize(
    ("image", "kind", "options", "colour"),
    [
        (plain("RGBA", (0, 0, 0, 0)), "PNG", {}, (255, 255, 255)),
        (plain("LA", (0, 128)), "PNG", {}, (127, 127, 127)),
        (plain("P", 0), "GIF", {"transparency": 0}, (255, 255, 255)),
        (plain("CMYK", (0, 255, 255, 0)), "JPEG", {}, (255, 0, 0)),
        (plain("I;16", 16384), "PNG", {}, (64, 64, 64)),
        (Image.frombytes("I;16B", (16, 16), b"\x40\0" * 256), "TIFF", {}, (64, 64, 64)),
        (plain("F", 1.0), "TIFF", {}, (255, 255, 255)),
        (plain("1", 1), "BMP", {}, (255, 255, 255)),
        (plain("RGB", "red"), "WEBP", {"lossless": True}, (255, 0, 0)),
        (
            plain("RGB", "red"),
            "GIF",
            {"save_all": True, "append_images": [plain("RGB", "blue")]},
            (255, 0, 0),
        ),
    ],
)
def test_a_picture_keeps_its_look(image, kind, options, colour):
    assert seen(saved(image, kind, **options)).getpixel((8, 8)) == pytest.approx(colour, abs=3)


def test_a_photo_is_upright_small_and_tells_nothing():
    photo, exif = Image.new("RGB", (3000, 1500), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 1500, 1500))
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "secret"})
    data = saved(photo, "JPEG", exif=exif, comment="secret", xmp=b"secret")
    assert seen(data).size == (512, 1024)
    assert seen(data).getpixel((256, 100)) == pytest.approx((255, 0, 0), abs=3)
    assert b"secret" not in images.convert(data, "It")


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(saved(plain("L", 0), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(UsageError, match="megapixels"):
        seen(bytes(data))


@pytest.mark.parametrize(
    "data", [b"", b"%!PS", saved(Image.effect_noise((64, 64), 9), "PNG")[:999]]
)
def test_what_is_no_picture_is_refused(data):
    with pytest.raises(UsageError, match="damaged or no picture"):
        seen(data)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        images.read(tmp_path / "picture")
    with (tmp_path / "picture").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(UsageError, match="over 64 MiB"):
        images.read(tmp_path / "picture")
