-- `document` is the conversation. The other columns repeat from it what lists and figures read.
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    -- The process that is planning or running it.
    owner TEXT,
    title TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    awaits_review INTEGER NOT NULL,
    confidence REAL,
    verdict TEXT,
    fields TEXT NOT NULL,
    document TEXT NOT NULL
) STRICT;
CREATE INDEX conversations_by_time ON conversations (updated_at);
CREATE INDEX conversations_at_work ON conversations (owner) WHERE owner IS NOT NULL;

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    title TEXT NOT NULL,
    -- The same for the runs of one plan in one environment.
    digest TEXT NOT NULL,
    environment TEXT,
    started_by TEXT NOT NULL,
    started_at TEXT NOT NULL,
    cases INTEGER NOT NULL,
    graph TEXT NOT NULL,
    -- Null while it is under way.
    outcome TEXT,
    passed INTEGER,
    -- Null also where its process died.
    duration_ms REAL
) STRICT;
CREATE INDEX runs_by_conversation ON runs (conversation);
CREATE INDEX runs_by_plan ON runs (digest, started_at);
CREATE INDEX runs_by_time ON runs (started_at);

CREATE TABLE events (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (run, number)
) STRICT;
