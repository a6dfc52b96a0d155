"""In a contract's SQL, the time is always the as-of time."""

from datetime import datetime

from sqlglot import exp

_CLOCKS = {
    **dict.fromkeys(["current_date", "today"], "DATE"),
    **dict.fromkeys(["current_timestamp", "now", "get_current_timestamp", "transaction_timestamp"], "TIMESTAMPTZ"),
    **dict.fromkeys(["localtimestamp", "current_localtimestamp", "current_datetime"], "TIMESTAMP"),
    **dict.fromkeys(["current_time", "localtime", "current_localtime", "get_current_time"], "TIME"),
}


def at_fixed_time(tree: exp.Expr, as_of: datetime) -> exp.Expr:
    holder = exp.Paren(this=tree)
    for call in reversed([*tree.find_all(exp.Func)]):
        name = (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()
        if name in _CLOCKS:
            call.replace(_reading(_CLOCKS[name], as_of))
        elif name == "ago" and len(call.expressions) == 1:  # these two of DuckDB's look at the clock themselves
            call.replace(exp.paren(_reading("TIMESTAMPTZ", as_of) - call.expressions[0]))
        elif name == "age" and len(call.expressions) == 1:
            call.set("expressions", [_reading("DATE", as_of), *call.expressions])
    fixed: exp.Expr = holder.this.pop()
    return fixed


def _reading(kind: str, as_of: datetime) -> exp.Expr:
    local = as_of.replace(tzinfo=None).isoformat(" ", "milliseconds")
    text = {"DATE": local[:10], "TIME": local[11:], "TIMESTAMP": local, "TIMESTAMPTZ": f"{local}+00:00"}[kind]
    return exp.cast(exp.Literal.string(text), kind)
