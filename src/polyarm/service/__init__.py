"""Live experiments: a durable store, an HTTP service and a dashboard."""
