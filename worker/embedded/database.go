package embedded

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	schema "go.temporal.io/server/schema/sqlite"
)

const (
	databaseFile  = "temporal.db"
	versionSuffix = ".version"
	// schemaVersion is recorded beside the database, since the server neither checks nor migrates a SQLite file.
	schemaVersion = schema.Version + "/" + schema.VisibilityVersion
	// fullCheckLimit is the size up to which reading every page is quick enough for each start.
	fullCheckLimit = 16 << 20
)

// database is the server's SQLite file.
//
// It is created as a draft, then its version is recorded, then the draft is renamed.
// So a recorded version with neither file is a loss, and never a start that was killed.
type database struct{ path string }

// check reports whether a sound database is in place, or that one is yet to be created. It changes nothing.
func (d database) check(ctx context.Context) (exists bool, err error) {
	versionPath := d.path + versionSuffix
	recorded, versionErr := os.ReadFile(versionPath)
	version := strings.TrimSpace(string(recorded))
	_, err = os.Stat(d.path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && errors.Is(versionErr, fs.ErrNotExist):
		return false, nil
	case versionErr != nil:
		return false, fmt.Errorf(
			"cannot tell the database's schema version: %w; restore that file from a backup", versionErr)
	case version != schemaVersion:
		return false, fmt.Errorf("%s records schema version %.40q, but this release knows only %q; "+
			"use the release that created it", versionPath, version, schemaVersion)
	case missing && size(d.path+draftSuffix) > 0:
		return false, nil
	case missing:
		return false, fmt.Errorf("the database %s is missing; restore it from a backup, "+
			"or delete %s to start with no record of any cluster", d.path, versionPath)
	case err != nil:
		return false, err
	}
	if err := d.checkPages(ctx); err != nil {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		return false, fmt.Errorf("the database %s is damaged or unreadable: %w; "+
			"restore it from a backup, or use another state directory", d.path, err)
	}
	return true, nil
}

func (d database) checkPages(ctx context.Context) error {
	if size(d.path) == 0 {
		return errors.New("the file is empty") // SQLite would take it for a new database, and delete its log
	}
	mode := "immutable=1" // leaves no side files, but cannot see a log
	if size(d.path+"-wal") > 0 {
		mode = "mode=ro"
	}
	db, err := open(d.path, mode)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()

	// SQLite finds truncation and a damaged schema in any query.
	if _, err := db.ExecContext(ctx, "SELECT count(*) FROM shards"); err != nil {
		return err
	}
	scopes := []string{"1"} // everything, up to the first fault
	if size(d.path) > fullCheckLimit {
		scopes = []string{
			"namespaces", "namespace_metadata", "cluster_metadata_info", "shards", "current_executions", "task_queues",
		}
	}
	for _, scope := range scopes {
		var verdict string
		if err := db.QueryRowContext(ctx, "PRAGMA quick_check("+scope+")").Scan(&verdict); err != nil {
			return err
		}
		if verdict != "ok" {
			return errors.New(strings.Join(strings.Fields(verdict), " "))
		}
	}
	return nil
}

// create puts an empty database in place, or finishes doing so.
func (d database) create() error {
	if size(d.path+versionSuffix) == 0 {
		draft := d.path + draftSuffix
		if err := remove(draft); err != nil {
			return err
		}
		if err := writeSchema(draft); err != nil {
			return errors.Join(fmt.Errorf("create %s: %w", d.path, err), remove(draft))
		}
		if err := writeAtomically(d.path+versionSuffix, []byte(schemaVersion+"\n")); err != nil {
			return err
		}
	}
	// The log of a database that was deleted would be replayed into this one.
	if err := remove(d.path+"-wal", d.path+"-shm"); err != nil {
		return err
	}
	return putInPlace(d.path)
}

// writeSchema uses a connection of its own, because the server's are never closed.
func writeSchema(path string) (err error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	db, err := open(path, "_pragma=journal_mode(memory)&_pragma=synchronous(full)&_pragma=fullfsync(on)")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := schema.SetupSchemaOnDB(schemaWriter{tx: tx}); err != nil {
		return err
	}
	if err := dropSpareIndexes(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// dropSpareIndexes keeps only the indexes that lists of workflows and schedules use. The schema has
// some fifty more, which every start, memo and close would rewrite. A query without its index still works.
func dropSpareIndexes(tx *sql.Tx) error {
	var drops string
	row := tx.QueryRow(`SELECT group_concat('DROP INDEX ' || name, ';') FROM sqlite_schema
		WHERE type = 'index' AND tbl_name = 'executions_visibility' AND name LIKE 'by%'
		AND name NOT IN ('by_workflow_id', 'by_workflow_type', 'by_status', 'by_temporal_namespace_division')`)
	if err := row.Scan(&drops); err != nil {
		return err
	}
	_, err := tx.Exec(drops)
	return err
}

// schemaWriter is as much of an AdminDB as setting up the schema takes.
type schemaWriter struct {
	sqlplugin.AdminDB
	tx *sql.Tx
}

func (w schemaWriter) Exec(statement string, args ...any) error {
	_, err := w.tx.Exec(statement, args...)
	return err
}

// connect returns the server's settings for the database, having made sure of the namespace.
func (d database) connect() (*config.SQL, error) {
	// MaxConns stays at one: with more, a transaction that reads and then writes
	// fails as busy, which the server mistakes for a duplicate row.
	settings := &config.SQL{
		PluginName:   sqlite.PluginName,
		DatabaseName: uriPath(d.path),
		ConnectAttributes: map[string]string{
			"mode":         "rw",
			"journal_mode": "wal",
			"synchronous":  "normal", // see flusher
			"busy_timeout": "10000",
			// On macOS, a plain fsync leaves the data in the drive's cache.
			"fullfsync": "on",
			// The server pools connections by their settings for the life of the process. SQLite ignores
			// this pragma, which keeps a later start from inheriting a connection to a replaced file.
			"slipway_start": "s" + rand.Text(),
		},
	}
	return settings, setUpNamespace(settings)
}

// checkpoint folds the log into the database, so that a stopped engine's file is whole.
func (d database) checkpoint() error {
	db, err := open(d.path, "mode=rw&_pragma=busy_timeout(1000)&_pragma=fullfsync(on)")
	if err != nil {
		return err
	}
	_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	if err := errors.Join(err, db.Close()); err != nil {
		return fmt.Errorf("checkpoint %s: %w", d.path, err)
	}
	return nil
}

func open(path, query string) (*sql.DB, error) {
	return sql.Open("sqlite", "file:"+uriPath(path)+"?"+query)
}

func uriPath(path string) string {
	return (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}
