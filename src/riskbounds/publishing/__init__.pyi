from .claims import claim as claim
from .explorer import show_explorer as show_explorer
from .figures import new_figure as new_figure
from .figures import plot_band as plot_band
from .figures import series_style as series_style
from .figures import show_figure as show_figure
from .own_spectrum import read_spectrum as read_spectrum
from .tables import show_table as show_table
