"""What Athena charges: by the byte scanned, rounded up to a megabyte, and with a minimum for each query."""

from decimal import Decimal

DOLLARS_PER_TERABYTE = 5
_MEGABYTE, _MINIMUM_MEGABYTES = 10**6, 10


def dollars_for(bytes_scanned: int) -> Decimal:
    """The price of one query."""
    megabytes = max(_MINIMUM_MEGABYTES, -(-bytes_scanned // _MEGABYTE))
    return Decimal(megabytes * DOLLARS_PER_TERABYTE) / 10**6


def in_dollars(amount: Decimal) -> str:
    """To the cent, unless that would hide it."""
    return f"${amount:,.2f}" if amount >= 1 or amount == round(amount, 2) else f"${amount.normalize():f}"


def in_bytes(count: int) -> str:
    units = [(10**12, "TB"), (10**9, "GB"), (10**6, "MB"), (10**3, "kB")]
    return next((f"{count / size:,.1f} {unit}" for size, unit in units if count >= size), f"{count} bytes")


def over_budget(most: Decimal | None, budget: Decimal) -> str | None:
    """Why a run that could cost this much must not start. None if it fits the budget."""
    limit = f"its lakepact.budget of {in_dollars(budget)}"
    if most is None:
        fix = "give the workgroup a byte cut-off, or remove the budget"
        return f"the run reads a table whose size is not known, so it cannot be held to {limit}; {fix}"
    return f"the run could cost up to {in_dollars(most)}, which is over {limit}" if most > budget else None
