from .bounds import RiskBound as RiskBound
from .bounds import risk_bound as risk_bound
from .classifiers import MaxMarginClassifier as MaxMarginClassifier
from .classifiers import MinNormClassifier as MinNormClassifier
from .model import Mixture as Mixture
from .model import Sample as Sample
from .simulation import simulate as simulate
