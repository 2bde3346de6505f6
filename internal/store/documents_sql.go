package store

import (
	"context"
	"database/sql"
	"errors"
)

// Where the documents are, as the database remembers it.
const (
	documentsHome = "documents in"
	inSQL         = "sql"
	inMongo       = "mongodb"
)

// Documents returns those in MongoDB, or with no address those in this database. It
// refuses a change of back end that would leave documents behind.
func (db *DB) Documents(ctx context.Context, mongoURL string) (Documents, error) {
	home, err := db.Value(ctx, documentsHome, inSQL)
	if err != nil {
		return nil, err
	}
	if mongoURL == "" {
		if home == inMongo {
			return nil, errors.New("the state of reviews is in MongoDB, but mongo.url is not set: set it again, or bring the state back with `pitcrew move --from-mongo`")
		}
		return sqlDocuments{db}, nil
	}
	var left bool
	if err := db.GetContext(ctx, &left, `SELECT EXISTS (SELECT 1 FROM documents)`); err != nil {
		return nil, err
	} else if left {
		return nil, errors.New("mongo.url is set, but the state of reviews is still in the SQL database: stop Pitcrew and run `pitcrew move`")
	}
	docs, err := db.connectMongo(ctx, mongoURL)
	if err != nil {
		return nil, err
	}
	return docs, db.SetValue(ctx, documentsHome, inMongo)
}

type sqlDocuments struct{ db *DB }

func (s sqlDocuments) Get(ctx context.Context, collection, key string) (Document, error) {
	var doc Document
	err := s.db.GetContext(ctx, &doc, `SELECT key, version, body FROM documents WHERE collection = $1 AND key = $2`, collection, key)
	if errors.Is(err, sql.ErrNoRows) {
		return Document{}, nil
	}
	return doc, err
}

func (s sqlDocuments) Put(ctx context.Context, collection string, doc Document, was string) error {
	if was == "" {
		return oneRow(s.db.ExecContext(ctx, `INSERT INTO documents (collection, key, version, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			collection, doc.Key, doc.Version, doc.Body))
	}
	return oneRow(s.db.ExecContext(ctx, `UPDATE documents SET version = $3, body = $4 WHERE collection = $1 AND key = $2 AND version = $5`,
		collection, doc.Key, doc.Version, doc.Body, was))
}

func (s sqlDocuments) Delete(ctx context.Context, collection, key, was string) error {
	return oneRow(s.db.ExecContext(ctx, `DELETE FROM documents WHERE collection = $1 AND key = $2 AND version = $3`, collection, key, was))
}

func (s sqlDocuments) Scan(ctx context.Context, collection, after string, limit int) (docs []Document, err error) {
	err = s.db.SelectContext(ctx, &docs, `SELECT key, version, body FROM documents WHERE collection = $1 AND key > $2 ORDER BY key LIMIT $3`,
		collection, after, limit)
	return docs, err
}

func oneRow(result sql.Result, err error) error {
	changed, err := Changed(result, err)
	if err == nil && !changed {
		return ErrConflict
	}
	return err
}
