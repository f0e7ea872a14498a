"""Boxed photos in COCO, Pascal VOC, YOLO and ETHZ form."""

from .forms import FORMS, read_annotations, write_annotations
from .model import Annotations, Ignored

__all__ = ["FORMS", "Annotations", "Ignored", "read_annotations", "write_annotations"]
