-- A run need no longer belong to a conversation. SQLite cannot relax a column, so the table is made anew, and so is the one
-- that refers to it.
CREATE TABLE new_runs (
    id TEXT PRIMARY KEY,
    -- Null for a run of saved plans, whether the chat or the command line started it.
    conversation TEXT REFERENCES conversations ON DELETE CASCADE,
    title TEXT NOT NULL,
    environment TEXT,
    started_by TEXT NOT NULL,
    started_at TEXT NOT NULL,
    cases INTEGER NOT NULL,
    graph TEXT NOT NULL,
    -- Null while it is under way.
    outcome TEXT,
    passed INTEGER,
    -- Null also where its process died.
    duration_ms REAL,
    -- The process that is carrying out a run with no conversation.
    owner TEXT
) STRICT;
INSERT INTO new_runs
SELECT id, conversation, title, environment, started_by, started_at, cases, graph, outcome, passed, duration_ms, NULL FROM runs;

CREATE TABLE new_events (
    run TEXT NOT NULL REFERENCES new_runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (run, number)
) STRICT;
INSERT INTO new_events SELECT run, number, data FROM events;

-- How each plan of a run did.
CREATE TABLE results (
    run TEXT NOT NULL REFERENCES new_runs ON DELETE CASCADE,
    -- The plan's cases have the numbers from this one on.
    first_case INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    name TEXT NOT NULL,
    -- The name under plans/, if it is a saved plan.
    file TEXT,
    -- The same for all the runs of one plan: its file, or the digest of a plan that is in none.
    plan TEXT NOT NULL,
    -- Changes with the plan's text.
    version TEXT NOT NULL,
    environment TEXT,
    started_at TEXT NOT NULL,
    has_started INTEGER NOT NULL DEFAULT 0,
    -- How many of its cases have ended. The next two columns are those of the worst so far.
    ended INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,
    cause TEXT,
    passed INTEGER NOT NULL DEFAULT 0,
    duration_ms REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (run, first_case)
) STRICT;
INSERT INTO results
SELECT id, 0, cases, title, iif(title LIKE '%.json', title, NULL), iif(title LIKE '%.json', title, digest), digest, environment,
    started_at, 1, iif(outcome IS NULL, 0, cases), outcome, NULL, coalesce(passed, 0), coalesce(duration_ms, 0)
FROM runs;

DROP TABLE events;
DROP TABLE runs;
ALTER TABLE new_runs RENAME TO runs;
ALTER TABLE new_events RENAME TO events;
CREATE INDEX runs_by_conversation ON runs (conversation);
CREATE INDEX runs_by_time ON runs (started_at);
CREATE INDEX runs_at_work ON runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX results_by_plan ON results (plan, environment, started_at);
