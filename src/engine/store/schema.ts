/** The formats of the engine's file, each as the SQL that leads to it. Columns that are not names hold JSON. */
export const MIGRATIONS = [
  `
  CREATE TABLE definitions (hash TEXT PRIMARY KEY, definition TEXT NOT NULL);

  -- Standard executions. One has an owner for as long as it is running.
  CREATE TABLE executions (
    key INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    machine TEXT NOT NULL,
    definition TEXT NOT NULL,
    owner TEXT,
    status TEXT NOT NULL,
    startedAt INTEGER NOT NULL,
    redrivenAt INTEGER,
    endedAt INTEGER,
    redrives INTEGER NOT NULL DEFAULT 0,
    input TEXT NOT NULL,
    output TEXT,
    failure TEXT,
    UNIQUE (name, machine)
  );
  CREATE INDEX executions_owner ON executions (owner) WHERE owner IS NOT NULL;
  CREATE INDEX executions_ended ON executions (endedAt) WHERE endedAt IS NOT NULL;

  CREATE TABLE visits (
    execution INTEGER NOT NULL REFERENCES executions ON DELETE CASCADE,
    round TEXT NOT NULL,
    seq INTEGER NOT NULL,
    visit TEXT NOT NULL,
    PRIMARY KEY (execution, round, seq)
  );

  CREATE TABLE rounds (
    execution INTEGER NOT NULL REFERENCES executions ON DELETE CASCADE,
    mapRun TEXT NOT NULL,
    item INTEGER NOT NULL,
    round TEXT NOT NULL,
    PRIMARY KEY (execution, mapRun, item)
  ) WITHOUT ROWID;

  -- What failed the latest Distributed Map of an execution, or of a round within it.
  CREATE TABLE round_failures (
    execution INTEGER NOT NULL REFERENCES executions ON DELETE CASCADE,
    name TEXT NOT NULL,
    machine TEXT NOT NULL,
    failure TEXT NOT NULL,
    PRIMARY KEY (name, machine)
  );
  CREATE INDEX round_failures_execution ON round_failures (execution);

  CREATE TABLE tokens (
    token TEXT PRIMARY KEY,
    execution INTEGER NOT NULL REFERENCES executions ON DELETE CASCADE,
    until INTEGER NOT NULL,
    answer TEXT
  );
  CREATE INDEX tokens_execution ON tokens (execution);

  -- Word from one process to an execution's owner: a token has been answered or, without one, it has been stopped.
  CREATE TABLE notices (owner TEXT NOT NULL, execution INTEGER NOT NULL, token TEXT);

  -- Status events that have not been delivered yet.
  CREATE TABLE outbox (id TEXT PRIMARY KEY, execution INTEGER NOT NULL, owner TEXT NOT NULL, event TEXT NOT NULL);

  -- Express executions that have ended.
  CREATE TABLE express (key INTEGER PRIMARY KEY, name TEXT NOT NULL, machine TEXT NOT NULL, record TEXT NOT NULL);
  CREATE INDEX express_name ON express (name);
  `,
  `
  -- Express executions that have ended, as a list of records in each row. "total" counts them, up to the row's last.
  CREATE TABLE express_batches (
    total INTEGER PRIMARY KEY,
    least TEXT NOT NULL,
    greatest TEXT NOT NULL,
    records TEXT NOT NULL
  );
  CREATE INDEX express_names ON express_batches (greatest, least);
  INSERT INTO express_batches SELECT key, name, name, '[' || record || ']' FROM express;
  DROP TABLE express;
  `,
] as const;
