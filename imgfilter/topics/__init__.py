"""Articles -> category. Only training needs scikit-learn, so `Classifier` stands apart in `classifier`."""

from imgfilter.topics.model import Prediction, TopicModel
from imgfilter.topics.storage import load_model, save_model

__all__ = ["Prediction", "TopicModel", "load_model", "save_model"]
