"""A photo's file to the pixels that a viewer would show."""

import io

import numpy as np
from PIL import Image, ImageOps

from matrex_core.photos.layer import Photo

SIDE = 224
MOST_PIXELS = 64_000_000  # To decode. A JPEG is decoded at down to an eighth of its width and height.
# Pillow's others are no photos, and one of them would run an interpreter.
_FORMATS = "JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF"


def read_pixels(photo: Photo) -> Image.Image:
    """Upright RGB on white, squeezed to a square: cropping would cut off the ends of a product."""
    content = io.BytesIO(photo.content) if isinstance(photo.content, bytes) else photo.content
    try:
        with Image.open(content, formats=_FORMATS) as image:
            image.draft(None, (2 * SIDE, 2 * SIDE))
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return _as_rgb(ImageOps.exif_transpose(image)).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    except Image.DecompressionBombError as error:
        raise photo.error("has too many pixels; scale it down") from error
    except Image.UnidentifiedImageError as error:
        raise photo.error(f"is no picture in any of the formats {', '.join(_FORMATS)}") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise photo.error(f"is broken: {error}") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Converting would clip it to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
