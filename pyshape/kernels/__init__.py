"""Hausdorff distances, shape contexts and nearest neighbours."""
