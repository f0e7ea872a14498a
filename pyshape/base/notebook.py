"""A figure that a notebook shows once."""

import matplotlib
import matplotlib.pyplot as plt
from matplotlib import figure


class Figure(figure.Figure):
    """A notebook shows a cell's value, and then all of pyplot's figures. This one may be both."""

    def _repr_mimebundle_(self, **_: object) -> None:
        """IPython calls this when it shows the figure, and goes on to Matplotlib's own formats."""
        if "inline" in matplotlib.get_backend():
            plt.close(self)
