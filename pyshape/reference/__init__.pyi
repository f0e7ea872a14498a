from .curves import curve_area as curve_area
from .curves import curve_length as curve_length
from .curves import resample_curve as resample_curve
from .smoothing import affine_smooth as affine_smooth
