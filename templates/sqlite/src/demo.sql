CREATE TABLE IF NOT EXISTS accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    industry TEXT,
    revenue REAL
);
CREATE TABLE IF NOT EXISTS contacts (
    id INTEGER PRIMARY KEY,
    account_id INTEGER REFERENCES accounts (id),
    role TEXT NOT NULL,
    email TEXT
);
INSERT OR IGNORE INTO accounts VALUES (1, 'Example Manufacturing', 'Machinery', 1200000), (2, 'Example Foods', 'Retail', 340000);
INSERT OR IGNORE INTO contacts VALUES (1, 1, 'Purchasing', 'purchasing@example.com');
