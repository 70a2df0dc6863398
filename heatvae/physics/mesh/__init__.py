"""Finite elements for plates with an outline, holes, regions, patches or cooled edges."""

from heatvae.physics.mesh.engine import Mesh

__all__ = ["Mesh"]
