"""Draws a terminal's screen as a picture, one cell at a time, so that lines join and columns hold."""

from functools import cache
from pathlib import Path

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps
from rich.cells import cell_len

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT = 20, 12, 23  # the font's own advance and line height, so no gaps show
MARGIN = 14
FACES = {(False, False): "", (True, False): "-Bold", (False, True): "-Oblique", (True, True): "-BoldOblique"}


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(name, FONT_SIZE)
    except OSError:
        raise SystemExit(f"The font {name} is missing. Install DejaVu and Noto CJK.") from None


@cache
def _glyph(text: str, bold: bool, italic: bool, underline: bool, strike: bool) -> Image.Image:
    wide, drawn = cell_len(text) > 1, "\u2190" <= text < "\u2c00"
    face = "" if drawn else FACES[bold, italic]
    font = _font("NotoSansCJK-Regular.ttc" if wide else f"DejaVuSansMono{face}.ttf")
    mask = Image.new("L", (CELL_WIDTH * (1 + wide), CELL_HEIGHT))
    pen = ImageDraw.Draw(mask)
    pen.text((mask.width / 2, 18), text, 255, font, anchor="ms")
    for y in [21] * underline + [12] * strike:
        pen.line((0, y, mask.width, y), 255)
    return mask


def _colour(name: str, default: str) -> tuple[int, ...]:
    return ImageColor.getrgb(default if name == "default" else f"#{name}")


def photograph(screen: pyte.Screen) -> Image.Image:
    picture = Image.new("RGB", (screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT))
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell = screen.buffer[y][x]
            if cell.data:  # the second half of a wide character holds none
                ink, paper = _colour(cell.fg, "#d0d0d0"), _colour(cell.bg, "#000000")
                if cell.reverse:
                    ink, paper = paper, ink
                mask = _glyph(cell.data, cell.bold, cell.italics, cell.underscore, cell.strikethrough)
                left, top = x * CELL_WIDTH, y * CELL_HEIGHT
                box = (left, top, left + mask.width, top + CELL_HEIGHT)
                picture.paste(paper, box)
                picture.paste(ink, box, mask)
    return ImageOps.expand(picture, MARGIN, _colour(screen.buffer[0][0].bg, "#000000"))


def _reduced(picture: Image.Image) -> Image.Image:
    return picture.quantize(255, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)


def save_still(picture: Image.Image, path: Path) -> None:
    _reduced(picture).save(path, optimize=True)


def save_film(frames: list[Image.Image], path: Path, milliseconds: int) -> None:
    """One palette for all frames, so that each stores only what changed. The last one lingers."""
    samples = frames[:: max(1, len(frames) // 6)]
    sheet = Image.new("RGB", (frames[0].width, frames[0].height * len(samples)))
    for index, frame in enumerate(samples):
        sheet.paste(frame, (0, index * frame.height))
    palette = _reduced(sheet)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [milliseconds] * len(rest) + [4000]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
