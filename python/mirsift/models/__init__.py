"""Trained models: their file format, and prediction without scikit-learn."""

from mirsift.models.convert import save_model, to_step
from mirsift.models.model import Model, builtin_models, load_model

__all__ = ["Model", "builtin_models", "load_model", "save_model", "to_step"]
