"""A scikit-learn regressor as a model."""
