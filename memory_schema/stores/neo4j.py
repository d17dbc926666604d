"""The graph store on a Neo4j server."""

from collections.abc import Iterator
from contextlib import contextmanager

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from memory_schema.errors import LongtakeError, UsageError, first_line
from memory_schema.facts import EDGES, NODES
from memory_schema.settings import Settings
from memory_schema.stores.graph import GraphStore, Row

_BATCH_ROWS = 5000


class Neo4jGraph(GraphStore):
    def __init__(self, settings: Settings, memory_id: str) -> None:
        super().__init__(memory_id)
        self._address = settings.graph
        password = settings.graph_password
        try:
            self._driver = neo4j.GraphDatabase.driver(
                settings.graph,
                auth=(settings.graph_user, password.get_secret_value()) if password else None,
                connection_timeout=5,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )
        except (ConfigurationError, ValueError):
            raise UsageError(
                f"The graph {settings.graph!r} is neither `embedded` nor like bolt://HOST:7687."
            ) from None
        self._session = self._driver.session()
        self._runner: neo4j.Session | neo4j.Transaction = self._session
        try:
            if self.progress() == (0, 0):
                self._create_indexes()
        except LongtakeError:
            self.close()
            raise

    def _create_indexes(self) -> None:
        for label, node in NODES.items():
            indexed = ["key", "id", *({"from_s", "track", "entity"} & set(node.model_fields))]
            for field in indexed:
                self.query(f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON (n.memory, n.{field})")
        self.query("CALL db.awaitIndexes()")

    def drop(self) -> None:
        for label in ("Head", *NODES):
            self.query(
                f"MATCH (n:{label} {{memory: $memory}}) "
                f"CALL {{ WITH n DETACH DELETE n }} IN TRANSACTIONS OF {_BATCH_ROWS} ROWS"
            )
        self._create_indexes()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except AuthError:
            raise LongtakeError(
                f"Neo4j at {self._address} refused the login; set LONGTAKE_GRAPH_USER and "
                "LONGTAKE_GRAPH_PASSWORD."
            ) from None
        except (DriverError, ValueError) as error:
            raise LongtakeError(
                f"Cannot reach Neo4j at {self._address} ({first_line(error).rstrip(':')}); "
                "start it, or pass --graph embedded."
            ) from None
        except Neo4jError as error:
            raise LongtakeError(f"Neo4j at {self._address} failed: {first_line(error)}") from error

    def _execute(self, cypher: str, parameters: Row) -> list[Row]:
        with self._explained():
            return self._runner.run(cypher, parameters).data()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._session.begin_transaction() as self._runner:
            try:
                yield
            finally:
                self._runner = self._session

    def _load_nodes(self, label: str, rows: list[Row]) -> None:
        self._unwind(f"CREATE (n:{label}) SET n = row", rows)

    def _load_edges(self, edge: str, rows: list[Row]) -> None:
        source, target = EDGES[edge]
        self._unwind(
            f"MATCH (a:{source} {{memory: $memory, key: row.source}}) "
            f"MATCH (b:{target} {{memory: $memory, key: row.target}}) "
            f"CREATE (a)-[:{edge} "
            "{basis: row.basis, added_in: row.added_in, removed_in: row.removed_in}]->(b)",
            rows,
        )

    def _unwind(self, cypher: str, rows: list[Row]) -> None:
        for first in range(0, len(rows), _BATCH_ROWS):
            self.query(f"UNWIND $rows AS row {cypher}", rows=rows[first : first + _BATCH_ROWS])

    def close(self) -> None:
        self._session.close()
        self._driver.close()
