#!/bin/sh
# Creates Temporal's two PostgreSQL databases, or brings their schemas up to date.
# Takes SQL_HOST, SQL_PORT, SQL_USER and PGPASSWORD.
set -eu

schemas="${SCHEMA_DIR:-/etc/temporal/schema}/postgresql/v12"

prepare() {
	temporal-sql-tool --plugin postgres12 --database "$1" create
	temporal-sql-tool --plugin postgres12 --database "$1" setup-schema --version 0.0
	temporal-sql-tool --plugin postgres12 --database "$1" update-schema --schema-dir "$schemas/$2/versioned"
}

prepare temporal temporal
prepare temporal_visibility visibility
