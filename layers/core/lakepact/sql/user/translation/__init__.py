"""Run SQL on another engine than it was written for, only where that gives the same answer.

Transpiling alone does not: `7/2` is 3 on Trino and 3.5 on DuckDB. So every node needs a rule, which knows the types of
its operands and writes it to mean the same. Where only some values would differ, the query stops on meeting one.
"""
