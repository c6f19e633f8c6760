from .dataset import Dataset as Dataset
from .diagnosis import diagnose as diagnose
from .examples import load_example as load_example
from .forecast import forecast_learning_curve as forecast_learning_curve
from .reading.read import read_dataset as read_dataset
from .result import Diagnosis as Diagnosis
from .subsampling import measure_learning_curve as measure_learning_curve
