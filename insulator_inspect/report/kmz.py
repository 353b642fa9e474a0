"""Findings with their pictures, towers and the flight path for Google Earth and field map apps."""

from __future__ import annotations

import zipfile
from collections.abc import Mapping
from pathlib import Path

from PIL import Image, ImageDraw

from insulator_inspect.report.contents import Contents
from insulator_inspect.report.pictures import Pictures
from insulator_inspect.report.tables import row
from insulator_inspect.report.templating import TEMPLATES


def write_kmz(contents: Contents, pictures: Mapping[str, Pictures], path: Path) -> None:
    crops = {finding: picture.crop for finding, picture in pictures.items() if picture.crop}
    names = {finding: f"files/{number}.jpg" for number, finding in enumerate(crops, 1)}
    with zipfile.ZipFile(path, "w") as archive:
        document = TEMPLATES.get_template("findings.kml").render(contents=contents, pictures=names, row=row)
        archive.writestr("doc.kml", document, zipfile.ZIP_DEFLATED)
        for finding, crop in crops.items():
            archive.writestr(names[finding], crop)
        # The stock icons are fetched from the internet, which a crew may not have. Styles tint these white ones.
        for name, draw in (("finding", ImageDraw.ImageDraw.ellipse), ("tower", ImageDraw.ImageDraw.rectangle)):
            icon = Image.new("RGBA", (64, 64))
            draw(ImageDraw.Draw(icon), (8, 8, 55, 55), fill="white", outline="black", width=4)
            with archive.open(f"files/{name}.png", "w") as file:
                icon.save(file, "PNG")
