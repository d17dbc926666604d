"""Search: looks, words and meaning are fused, and then spread over the graph."""
