from .dataset import Dataset as Dataset
from .examples import load_example as load_example
from .reading.read import read_dataset as read_dataset
