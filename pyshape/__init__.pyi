from . import reference as reference
from .base.curves import Curves as Curves
from .base.images import read_image as read_image
from .matching.codes import Codes as Codes
from .matching.smoothing import affine_smooth as affine_smooth
