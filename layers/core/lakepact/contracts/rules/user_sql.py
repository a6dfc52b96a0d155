"""Vet the SQL that a contract holds: one read-only SELECT over contracts' objects, or one row condition.

What reaches an engine is always written again from the vetted tree, never the author's text.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from lakepact.contracts.rules.rule import Rule, single_valued
from lakepact.errors import CannotRun
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import name_parts
from lakepact.model.user_sql import UserSql
from lakepact.words import did_you_mean, listed, shortened

ENGINE_DIALECTS = ("trino", "duckdb")
OBJECT = "lakepact.object"  # in a Table node's meta: the index, in UserSql.objects, of the object that it names

_PLACEHOLDER = re.compile(r"""(["'`]?)\$?\{(object|table|model|property|column|field)\}\1""")
_FILE_AND_OBJECT = re.compile(r"(.+\.(?:ya?ml|json))#(.+)", re.IGNORECASE)
_DECIMAL_LITERAL = re.compile(r"\bDECIMAL\s*'([-+]?([0-9]+)(?:\.([0-9]*))?)'", re.IGNORECASE)
_SOURCES = (exp.Table, exp.Subquery, exp.Unnest, exp.Values, exp.Lateral)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg)
_FORBIDDEN = (
    *(exp.DDL, exp.DML, exp.Command, exp.Into, exp.Lock, exp.Placeholder, exp.Parameter, exp.TableSample),
    *(exp.Describe, exp.Summarize, exp.Show, exp.Pivot, exp.Version, exp.HistoricalData),
)
# Scalar functions that read or change something other than their arguments.
_OUTWARD = re.compile(
    r"(read_|duckdb_|pragma_|pg_|parquet_|write_|json_(de)?serialize|json_execute|lakepact_|sleep|ai_).*"
    r"|getenv|getvariable|current_setting|current_query|nextval|currval|setval|setseed|glob|query|query_table|stats"
)
_MAX_DEPTH = 150
_TOO_MANY_BRACKETS = "the SQL's brackets, calls and CASEs are nested too deeply to be read; keep them to 30 levels"

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # it warns of SQL that we are about to refuse anyway


def read_sql(text: str, rule: Rule, *, is_condition: bool) -> UserSql:
    trees: dict[str, exp.Expr] = {}
    objects: list[SchemaObject] = []
    objections = []
    for dialect in [rule.server.dialect] if rule.server.dialect else ENGINE_DIALECTS:
        try:
            tree = parse_sql(_substitute(text, rule, dialect), dialect)
            _vet_condition(tree) if is_condition else _vet_query(tree, rule, objects)
            trees[dialect] = tree
        except CannotRun as objection:
            objections.append(objection)
    if not trees:
        raise objections[-1]
    return UserSql(text, trees, tuple(objects))


def _substitute(text: str, rule: Rule, dialect: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        names = [rule.object.name]
        if match[2] in ("property", "column", "field"):
            names = [step.column for step in single_valued(rule.subject())[0].lineage]
        if match[1] == "'":
            return exp.Literal.string(".".join(names)).sql(dialect)
        return ".".join(exp.to_identifier(name, quoted=True).sql(dialect) for name in names)

    return _PLACEHOLDER.sub(replacement, text)


def _decimal_cast(literal: re.Match[str]) -> str:
    """sqlglot would write Trino's DECIMAL '1.5' back as a cast to a decimal with no fraction."""
    scale = len(literal[3] or "")
    return f"CAST('{literal[1]}' AS DECIMAL({len(literal[2]) + scale}, {scale}))"


def parse_sql(text: str, dialect: str) -> exp.Expr:
    text = _DECIMAL_LITERAL.sub(_decimal_cast, text) if dialect == "trino" else text
    try:
        parsed = [tree for tree in sqlglot.parse(text, read=dialect) if tree and not isinstance(tree, exp.Semicolon)]
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise CannotRun(_TOO_MANY_BRACKETS) from None
        place = error.errors[0] if error.errors else {}
        near = f" near {shortened(place['highlight'], 30)!r} (its line {place['line']})" if place.get("line") else ""
        raise CannotRun(f"the SQL does not parse as {dialect}{near}") from None
    except (SqlglotError, RecursionError, ValueError, IndexError, AttributeError, TypeError):
        # sqlglot builds some functions' nodes without checking their arguments first.
        raise CannotRun(f"the SQL does not parse as {dialect}") from None
    if len(parsed) != 1:
        raise CannotRun(f"it must be one statement, and holds {len(parsed)}")
    if any(node.depth > _MAX_DEPTH for node in parsed[0].walk()):
        raise CannotRun(f"the SQL is nested more than {_MAX_DEPTH} levels deep")
    return parsed[0]


def _vet_nodes(tree: exp.Expr) -> None:
    for node in tree.walk():
        node.comments = None
        if isinstance(node, _FORBIDDEN):
            raise CannotRun(f"only a plain, read-only SELECT is run, and this holds {shortened(node.sql(), 40)}")
        # Some strings, such as units, are read as keywords, and would be written back without their quotes.
        if isinstance(node, exp.Var) and not re.fullmatch(r"[\w ]*", node.name):
            raise CannotRun(f"{shortened(node.name, 30)!r} is not a keyword or a unit")
        if isinstance(node, exp.Func):
            name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
            if isinstance(node.parent, exp.Dot) and node.arg_key == "expression":
                raise CannotRun(f"{name.lower()}() is called through a dot; only built-in functions are run, by name")
            if _OUTWARD.fullmatch(name.lower()):
                raise CannotRun(f"{name.lower()}() reaches outside the contract's tables")
            if isinstance(node, exp.Anonymous) and not re.fullmatch(r"\w+", name):
                raise CannotRun(f"{name!r} is not the name of a built-in function")


def _vet_condition(tree: exp.Expr) -> None:
    if not isinstance(tree, exp.Condition) or tree.find(exp.Query, exp.Table, exp.AggFunc, exp.Window, exp.Star):
        raise CannotRun("it must be a condition on one row, with no query, aggregate or window in it")
    if (whole := tree.unnest()).is_number or isinstance(whole, _ARITHMETIC):
        raise CannotRun("it gives a number, and must be true or false; compare it with something")
    _vet_nodes(tree)


def _vet_query(tree: exp.Expr, rule: Rule, objects: list[SchemaObject]) -> None:
    """Adds the objects that it reads to the list."""
    if not isinstance(tree, exp.Query):
        raise CannotRun("only a read-only SELECT is run")
    _vet_nodes(tree)
    for clause in tree.find_all(exp.From, exp.Join, exp.Lateral):
        if not isinstance(clause.this, _SOURCES):
            raise CannotRun("it reads from a table function; only the contract's own objects may be read")
    for table in list(tree.find_all(exp.Table)):
        if not isinstance(table.this, exp.Identifier):
            raise CannotRun("it reads from a table function; only the contract's own objects may be read")
        if table.db or table.name.lower() not in _visible_ctes(table):
            named = _object_named(table, rule)
            if (reference := _FILE_AND_OBJECT.fullmatch(table.name)) and not table.alias:
                table.set("alias", exp.TableAlias(this=exp.to_identifier(reference[2], quoted=True)))
            objects += [] if named in objects else [named]
            table.meta[OBJECT] = objects.index(named)
    # With names of our own, no WITH name can be taken for a real table, however an engine scopes it.
    for table in tree.find_all(exp.Table):
        if OBJECT not in table.meta:
            _rename(table, _cte_name(table.name))
    for cte in tree.find_all(exp.CTE):
        cte.args["alias"].set("this", exp.to_identifier(_cte_name(cte.alias), quoted=True))


def _cte_name(name: str) -> str:
    return f"with {name.lower()}"


def _rename(table: exp.Table, name: str) -> None:
    """The table keeps its old name as its alias, so that qualified columns still resolve."""
    if not table.alias:
        table.set("alias", exp.TableAlias(this=table.this))
    table.set("this", exp.to_identifier(name, quoted=True))
    table.set("db", None)
    table.set("catalog", None)


def point_at_views(tree: exp.Expr) -> None:
    """Make each of the contract's objects read from `view_name` of its index."""
    for table in tree.find_all(exp.Table):
        if OBJECT in table.meta:
            _rename(table, view_name(table.meta[OBJECT]))
    for column in tree.find_all(exp.Column):
        if column.db and column.table.lower() in {table.alias.lower() for table in tree.find_all(exp.Table)}:
            column.set("db", None)
            column.set("catalog", None)


def normal_form(written: UserSql, renamed: Mapping[str, str]) -> str:
    """Equal for texts that differ only in layout, case, quotes and how they name objects, or by the renamed columns."""
    _, tree = written.read_by(ENGINE_DIALECTS[0])
    for table in tree.find_all(exp.Table):
        if OBJECT in table.meta and not _FILE_AND_OBJECT.fullmatch(table.name):
            table.set("this", exp.to_identifier(view_name(table.meta[OBJECT])))
            table.set("db", None)
            table.set("catalog", None)
    for name in tree.find_all(exp.Identifier):
        name.set("this", renamed.get(name.name.lower(), name.name.lower()))
        name.set("quoted", True)
    return tree.sql()


def sides_of(condition: UserSql, engine_dialect: str) -> list[UserSql]:
    """The conditions that it joins with AND."""
    dialect, tree = condition.read_by(engine_dialect)
    tree = tree.unnest()
    sides = tree.flatten() if isinstance(tree, exp.And) else [tree]
    return [replace(condition, trees={dialect: side}) for side in sides]


def view_name(index: int) -> str:
    return f"object {index}"


def _visible_ctes(node: exp.Expr) -> Iterator[str]:
    while parent := node.parent:
        if isinstance(parent, exp.With) and isinstance(node, exp.CTE):
            earlier = parent.expressions[: (node.index or 0) + bool(parent.recursive)]
            yield from (cte.alias.lower() for cte in earlier)
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            yield from (cte.alias.lower() for cte in parent.ctes)
        node = parent


def files_named_in(written: UserSql) -> set[str]:
    """The files of the other contracts whose tables it names as "file#object"."""
    tables = (table for tree in written.trees.values() for table in tree.find_all(exp.Table) if OBJECT in table.meta)
    return {reference[1] for table in tables if (reference := _FILE_AND_OBJECT.fullmatch(table.name))}


def _object_named(table: exp.Table, rule: Rule) -> SchemaObject:
    """The contract's own objects come first, and then those of the contracts that its relationships lead to."""
    written, others = [part.name.lower() for part in table.parts], rule.other_tables
    name = ".".join(written)
    if own := _among(rule.objects, written, first=[rule.object]):
        return own
    if others is None:
        raise CannotRun(f"it reads {name}, which is not an object of this contract")
    if not table.db and (reference := _FILE_AND_OBJECT.fullmatch(table.name)):
        file, wanted = reference.groups()
        theirs = others.in_file(file)
        if found := _among(theirs, [wanted.lower()]) or _among(theirs, wanted.lower().split(".")):
            return found
        raise CannotRun(f"{file} has no object {wanted!r}{did_you_mean(wanted, [other.name for other in theirs])}")
    related = {file: found for file, theirs in others.related() if (found := _among(theirs, written))}
    if len(related) == 1:
        return related.popitem()[1]
    if related:
        raise CannotRun(f'it reads {name}, which is in {listed(related)}; say which, as "{min(related)}#{name}"')
    fix = did_you_mean(name, [candidate.name for candidate in rule.objects], 0.8)
    fix = fix or f'; name another contract\'s object with its file, as "{table.name}.odcs.yaml#{table.name}"'
    raise CannotRun(f"it reads {name}, which is not an object of this contract{fix}")


def _among(
    objects: Sequence[SchemaObject], written: list[str], first: Sequence[SchemaObject] = ()
) -> SchemaObject | None:
    """By logical name, and else by table. Where objects share a table, those in `first` win."""
    logical = [candidate for candidate in objects if [candidate.name.lower()] == written]
    physical = [candidate for candidate in [*first, *objects] if _is_table_of(candidate, written)]
    return next(iter(logical + physical), None)


def _is_table_of(of: SchemaObject, written: list[str]) -> bool:
    names = [
        target.table_name or name_parts(of.physical_name) for target in (of.declared_target or of.target, of.target)
    ]
    return any(name[-len(written) :] == written for name in names)
