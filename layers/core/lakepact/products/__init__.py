"""The graph of data products and contracts, and the impact of a failure."""
