"""`crosswind check`: generated queries, under drawn settings, against DuckDB."""
