"""Makes SQLite, which OpenStack uses only for its unit tests, bear concurrent requests."""

from __future__ import annotations

from typing import Any

import sqlalchemy


def allow_concurrency() -> None:
    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", _let_readers_pass_writers)
    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", _begin_at_first_write, retval=True)
    create_engine = sqlalchemy.create_engine

    def create_pooled_engine(url: Any, **options: Any) -> Any:
        # oslo.db gives SQLite no pool, so every query would open the file and parse the schema again.
        options.update(
            poolclass=sqlalchemy.QueuePool, pool_size=64, max_overflow=-1, pool_use_lifo=True, query_cache_size=5000
        )
        options["connect_args"] = {**options.get("connect_args", {}), "check_same_thread": False}
        return create_engine(url, **options)

    sqlalchemy.create_engine = create_pooled_engine


def honour_row_locks() -> None:
    """SQLite ignores FOR UPDATE, so two changes of one counter could lose one. Such a read takes the write lock."""

    @sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
    def lock(connection: Any, cursor: Any, sql: str, parameters: Any, context: Any, many: bool) -> None:
        statement = context.compiled.statement if context and context.compiled else None
        if getattr(statement, "_for_update_arg", None) is not None and not cursor.connection.in_transaction:
            cursor.execute("BEGIN IMMEDIATE")


def _let_readers_pass_writers(connection: Any, record: Any) -> None:
    connection.execute("PRAGMA journal_mode=WAL")


def _begin_at_first_write(connection: Any, cursor: Any, sql: str, parameters: Any, *rest: Any) -> tuple[str, Any]:
    """A transaction that has read cannot wait for its turn to write: it fails with "database is locked" at once.

    So reads stay outside the transaction, as under READ COMMITTED, and the first write queues for the lock.
    """
    if sql == "BEGIN":
        return "SELECT 1", parameters
    reads = sql.lstrip(" (\n").upper().startswith(("SELECT", "PRAGMA", "WITH"))
    if not reads and not cursor.connection.in_transaction:
        cursor.execute("BEGIN IMMEDIATE")
    return sql, parameters
