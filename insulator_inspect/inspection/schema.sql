-- Named JSON values: the inspection's id, its map origin and the summary's fields.
CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- A row for each physical string. None is ever deleted, because alerts and decisions point at it.
CREATE TABLE assets (
    id TEXT PRIMARY KEY,
    change INTEGER NOT NULL,  -- Rises with every write, so that a reader can ask for what is new.
    feature TEXT NOT NULL,    -- GeoJSON, as in alert.schema.json.
    alert TEXT                -- The last Feature announced, if any.
);
CREATE INDEX assets_by_change ON assets (change);

-- What the pipeline needs to take an asset up again; kept apart so that readers do not page through it.
CREATE TABLE states (
    asset TEXT PRIMARY KEY,
    keys TEXT NOT NULL,       -- JSON: the places and frames under which the asset is looked up.
    state BLOB NOT NULL       -- zlib-compressed JSON.
);

CREATE TABLE contexts (
    path TEXT PRIMARY KEY,
    boxes TEXT NOT NULL       -- JSON: every detection of that frame, in source pixels.
);

CREATE TABLE path (
    stamp_ns INTEGER NOT NULL,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    UNIQUE (stamp_ns, latitude, longitude)
);

CREATE TABLE towers (
    name TEXT PRIMARY KEY,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    in_view INTEGER NOT NULL DEFAULT 0
);

-- Append-only; later rows win.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    asset TEXT NOT NULL,
    kind TEXT NOT NULL,       -- verdict, severity or comment.
    value TEXT NOT NULL,      -- JSON.
    time TEXT NOT NULL,       -- RFC 3339, UTC.
    undone_time TEXT
);
