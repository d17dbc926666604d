"""The HTTP service and its page. Both are a thin layer on `Memory`."""
