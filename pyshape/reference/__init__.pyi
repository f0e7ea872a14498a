from .curves import curve_area as curve_area
from .curves import curve_length as curve_length
from .curves import resample_curve as resample_curve
from .smoothing import affine_smooth as affine_smooth
from .lines import level_line_tree as level_line_tree
from .lines import level_lines as level_lines
from .lines import rate_boundaries as rate_boundaries
from .edges import edge_map as edge_map
