"""What the tests of Soda and dbt mean in a contract. `engine: soda` rules and `lakepact import` both build on it."""
