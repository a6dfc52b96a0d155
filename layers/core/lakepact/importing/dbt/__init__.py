"""dbt: its projects and manifests, what its generic tests mean, and a contract as its YAML."""
