from .classifier import QuadraticClassifier as QuadraticClassifier
