"""The options that give lines their photos."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

import matrex as mx

_Images = Annotated[
    str | None, Option(metavar="DIR", help="A folder of photos, or a .npy file of their features.")
]


@dataclass(frozen=True)
class PhotoOptions:
    images: _Images = None
    image_list: Annotated[
        str | None, Option(metavar="FILE", help="The name of each line's photo; a blank line for none.")
    ] = None

    def files(self) -> list[str | None]:
        return [self.images, self.image_list]

    def attach(self, side: "mx.Side", encoding: str) -> "mx.Side":
        return side.with_photos(self.read(encoding))

    def read(self, encoding: str) -> "mx.Photos | None":
        if self.image_list and not self.images:
            raise mx.InputError("--image-list needs --images, the folder of the photos")
        return mx.read_photos(self.images, self.image_list, encoding=encoding) if self.images else None

    def in_column(
        self, path: str, column: str | None, columns: tuple[str, str] | None, encoding: str
    ) -> "mx.Photos":
        from matrex_core.corpus.readers import read_photo_names

        if not (self.images and column) or self.image_list:
            raise mx.InputError("--image-column needs --images, and takes the place of --image-list")
        return mx.Photos.named(self.images, read_photo_names(path, column, columns, encoding=encoding))


@dataclass(frozen=True)
class DevPhotoOptions:
    images: _Images = None
    dev_image_list: Annotated[
        str | None, Option(metavar="FILE", help="The name of each dev line's photo; a blank line for none.")
    ] = None
    dev_images: Annotated[str | None, Option(metavar="DIR", help="If those are not in --images.")] = None

    def of_dev(self, encoding: str) -> "mx.Photos | None":
        if self.dev_images:
            return mx.read_photos(self.dev_images, self.dev_image_list, encoding=encoding)
        return self.listed(self.dev_image_list, encoding)

    def listed(self, names: str | None, encoding: str) -> "mx.Photos | None":
        return PhotoOptions(self.images, names).read(encoding) if names else None


@dataclass(frozen=True)
class TrainingPhotoOptions(DevPhotoOptions, PhotoOptions):
    image_column: Annotated[
        str | None, Option(metavar="NAME", help="Or the column that names them, in a table.")
    ] = None
    synthetic_image_list: Annotated[
        str | None, Option(metavar="FILE", help="The name of each synthetic pair's photo.")
    ] = None
    photo_encoder: Annotated[
        str, Option(metavar="NAME", help="A ResNet: a Hugging Face name or a folder.")
    ] = "microsoft/resnet-50"

    def of_table(self, path: str, columns: tuple[str, str] | None, encoding: str) -> "mx.Photos":
        return PhotoOptions(self.images, self.image_list).in_column(
            path, self.image_column, columns, encoding
        )
