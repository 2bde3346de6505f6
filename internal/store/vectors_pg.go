package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"
)

const (
	vectorLock = migrationLock + 1
	// maxIndexed is the longest halfvec that HNSW takes. Longer ones are all compared, in the database.
	maxIndexed = 4000
	// The index also holds chunks of other revisions, so it is asked for this many times more than is wanted.
	surplus = 4
)

// hasPgvector sets pgvector up if the server has it, at 0.8 or later, and the role may use it.
// Whatever keeps it from that, exact search still works.
func (db *DB) hasPgvector(ctx context.Context) bool {
	if !db.Shared() {
		return false
	}
	var usable bool
	err := db.GetContext(ctx, &usable, `
		SELECT EXISTS (SELECT 1 FROM pg_available_extensions
		WHERE name = 'vector' AND string_to_array(COALESCE(installed_version, default_version), '.')::int[] >= '{0,8}')`)
	return err == nil && usable && db.createOnce(ctx, "code_vectors", `
		CREATE EXTENSION IF NOT EXISTS vector;
		CREATE TABLE IF NOT EXISTS code_vectors (
			project TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, dimensions INT NOT NULL, embedding halfvec NOT NULL,
			PRIMARY KEY (project, kind, key),
			FOREIGN KEY (project, kind, key) REFERENCES code_cache ON DELETE CASCADE)`) == nil
}

// createOnce looks first, since even a CREATE that does nothing locks the table.
func (db *DB) createOnce(ctx context.Context, relation, statements string) error {
	var exists bool
	if err := db.GetContext(ctx, &exists, `SELECT to_regclass($1) IS NOT NULL`, relation); err != nil || exists {
		return err
	}
	return db.InTx(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d); %s`, int64(vectorLock), statements))
		return err
	})
}

func (v *Vectors) index(ctx context.Context, vectors map[string][]float32) error {
	keys := slices.Sorted(maps.Keys(vectors))
	if len(keys) == 0 {
		return nil
	}
	size := len(vectors[keys[0]])
	if size <= maxIndexed {
		name := fmt.Sprint("code_vectors_hnsw_", size)
		if err := v.cache.db.createOnce(ctx, name, fmt.Sprintf(
			`CREATE INDEX IF NOT EXISTS %s ON code_vectors USING hnsw ((embedding::halfvec(%d)) halfvec_ip_ops) WHERE dimensions = %[2]d`, name, size)); err != nil {
			return err
		}
	}
	return v.cache.db.InTx(ctx, func(tx *sqlx.Tx) error {
		for _, key := range keys {
			literal, err := json.Marshal(vectors[key])
			if err == nil {
				err = v.cache.put(ctx, tx, key, nil, 4*size) // two bytes a number, in the table and in the index
			}
			if err == nil {
				_, err = tx.ExecContext(ctx, `INSERT INTO code_vectors VALUES ($1, $2, $3, $4, $5::text::halfvec) ON CONFLICT DO NOTHING`,
					v.cache.project, v.cache.kind, key, size, string(literal))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (v *Vectors) neighbours(ctx context.Context, query []float32, n int) (keys []string, err error) {
	literal, err := json.Marshal(query)
	if err != nil {
		return nil, err
	}
	args := []any{v.cache.project, v.cache.kind, string(literal)}
	err = v.cache.db.InTx(ctx, func(tx *sqlx.Tx) error {
		// All projects share the index. An iterative scan goes on past the others' vectors.
		if _, err := tx.ExecContext(ctx, `SET LOCAL hnsw.iterative_scan = strict_order; SET LOCAL hnsw.ef_search = 200`); err != nil {
			return err
		}
		return tx.SelectContext(ctx, &keys, fmt.Sprintf(`
			SELECT key FROM code_vectors WHERE project = $1 AND kind = $2 AND dimensions = %d
			ORDER BY embedding::halfvec(%[1]d) <#> $3::text::halfvec(%[1]d) LIMIT %d`, len(query), surplus*n), args...)
	})
	keys = slices.DeleteFunc(keys, func(key string) bool { return !v.Has(key) })
	if err != nil || len(keys) >= min(n, v.Len()) {
		return keys[:min(n, len(keys))], err
	}

	// Others crowded ours out, so compare them all.
	v.mu.RLock()
	ours := slices.Collect(maps.Keys(v.held))
	v.mu.RUnlock()
	keys = nil
	err = v.cache.db.SelectContext(ctx, &keys, `
		SELECT key FROM code_vectors WHERE project = $1 AND kind = $2 AND key = ANY($4)
		ORDER BY embedding <#> $3::text::halfvec LIMIT $5`, append(args, ours, n)...)
	return keys, err
}
