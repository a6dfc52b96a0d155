"""The messages with which a query stops itself to avoid a wrong answer. None quotes data, so all may be shown."""

NAN = "the data holds NaN, which the engine that this SQL was written for compares differently"
INFINITY = "the data holds an infinity, which the engine that this SQL was written for may treat differently"
ZERO_DIVISOR = "it divides by zero, which the engine that this SQL was written for treats differently"
UNUSUAL_TEXT = "it casts text in an unusual form, which the engine that this SQL was written for may read differently"
HALFWAY = "it rounds a double that is all but halfway, which the engine that it was written for may round otherwise"
NOT_ASCII = "its pattern meets text beyond ASCII, which the engine that it was written for may match differently"
TOO_LARGE_TO_MERGE = "the files disagree on a type, and a number is too long to be read exactly; write them with one"
WRAPPED = "an unsigned number in the files is too large for Athena, which reads it as negative; write it as a decimal"
CUT = (
    "Athena cuts text to its varchar(n), and a value fills that; pass --scratch-database, or declare it string in Glue"
)
NANOSECONDS_ON_ATHENA = "a timestamp has nanoseconds, which are not compared on Athena; write it in microseconds"
NANOSECONDS_ON_TRINO = (
    "a time has nanoseconds, which are not compared on Trino; check a view that casts it to microseconds"
)
ROUNDED = (
    "Athena gives these timestamps only to the millisecond, and their finer digits could decide the check; "
    "write them as Parquet INT64 of one unit, outside any struct or array, and pass --scratch-database"
)
TOO_FINE = "a time has digits after its microseconds, which a SQL rule cannot see; write it in microseconds"
UNDECODED = "a file has bytes that are not UTF-8, or the mark that replaces such bytes; write the files in UTF-8"

ALL = (
    UNDECODED,
    TOO_FINE,
    CUT,
    ROUNDED,
    NANOSECONDS_ON_ATHENA,
    NANOSECONDS_ON_TRINO,
    WRAPPED,
    TOO_LARGE_TO_MERGE,
    NAN,
    INFINITY,
    ZERO_DIVISOR,
    HALFWAY,
    UNUSUAL_TEXT,
    NOT_ASCII,
)
