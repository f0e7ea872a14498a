from .curves import curve_area as curve_area
from .curves import curve_length as curve_length
from .curves import resample_curve as resample_curve
