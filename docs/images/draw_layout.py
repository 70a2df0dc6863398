"""Redraws layout.png: python docs/images/draw_layout.py"""

import io
from pathlib import Path

from PIL import Image

import heatvae
from heatvae.report.field_picture import field_png
from heatvae.report.heat_plan import heat_plan

picture = Image.open(io.BytesIO(field_png(heat_plan(heatvae.optimize("mosfets"), faces=("top",)))))
few_colours = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
few_colours.save(Path(__file__).with_name("layout.png"), optimize=True)
