"""Turn the tests of a dbt project or of Soda files into a folder of contracts, and a contract into dbt tests."""
