"""The tools that the planner, a language model, `longtake tool` and `longtake mcp` share."""
