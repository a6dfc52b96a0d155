"""OpenLineage events, and where they are sent."""
