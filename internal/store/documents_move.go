package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"
	"go.mongodb.org/mongo-driver/v2/bson"
)

// A home is a back end that can also say which collections it has.
type home interface {
	Documents
	collections(context.Context) ([]string, error)
}

func (s sqlDocuments) collections(ctx context.Context) (names []string, err error) {
	err = s.db.SelectContext(ctx, &names, `SELECT DISTINCT collection FROM documents`)
	return names, err
}

func (m mongoDocuments) collections(ctx context.Context) ([]string, error) {
	return m.db.ListCollectionNames(ctx, bson.M{})
}

// MoveDocuments takes the documents from one MongoDB to another; an empty address stands
// for this database. It may be repeated after a failure, and changes no source in MongoDB.
func (db *DB) MoveDocuments(ctx context.Context, fromURL, toURL string) (moved int, err error) {
	now, err := db.Value(ctx, documentsHome, inSQL)
	switch {
	case err != nil:
		return 0, err
	case now == inMongo && fromURL == "" && toURL == "":
		return 0, errors.New("the state of reviews is in MongoDB: set mongo.url, or name it with --from-mongo")
	case fromURL == toURL || now == inMongo && fromURL == "":
		return 0, nil
	case now == inSQL && fromURL != "":
		return 0, errors.New("the state of reviews is in the SQL database, so leave --from-mongo out")
	}
	from, err := db.home(ctx, fromURL)
	if err != nil {
		return 0, err
	}
	to, err := db.home(ctx, toURL)
	if err != nil {
		return 0, err
	}
	// Whatever the source lacks cannot be left over from an earlier try.
	if err := eachDocument(ctx, to, func(collection string, doc Document) error {
		original, err := from.Get(ctx, collection, doc.Key)
		if err == nil && original.Version == "" {
			return fmt.Errorf("the target holds other data (%s); name an empty database in mongo.url", collection)
		}
		return err
	}); err != nil {
		return 0, err
	}
	if err := eachDocument(ctx, from, func(collection string, doc Document) error {
		moved++
		earlier, err := to.Get(ctx, collection, doc.Key)
		if err != nil {
			return err
		}
		return to.Put(ctx, collection, doc, earlier.Version)
	}); err != nil {
		return 0, err
	}
	if toURL == "" {
		return moved, db.SetValue(ctx, documentsHome, inSQL)
	}
	return moved, db.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM documents`); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE named_values SET value = $1 WHERE name = $2`, inMongo, documentsHome)
		return err
	})
}

func (db *DB) home(ctx context.Context, mongoURL string) (home, error) {
	if mongoURL == "" {
		return sqlDocuments{db}, nil
	}
	return db.connectMongo(ctx, mongoURL)
}

func eachDocument(ctx context.Context, in home, do func(collection string, doc Document) error) error {
	collections, err := in.collections(ctx)
	if err != nil {
		return err
	}
	for _, collection := range collections {
		for doc, err := range scan(ctx, in, collection) {
			if err == nil {
				err = do(collection, doc)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
