package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
)

const (
	// MaxDocument is the most JSON that one document holds, within MongoDB's limit.
	MaxDocument = 15 << 20
	scanPage    = 500
)

// A Document is JSON under a key. Each write gives it a new Version; one that does
// not exist has none.
type Document struct {
	Key     string `db:"key"     bson:"_id"`
	Version string `db:"version" bson:"version"`
	Body    string `db:"body"    bson:"body"`
}

// ErrConflict says that a document is no longer at the version that was read.
var ErrConflict = errors.New("the document has changed meanwhile")

// Documents hold the state of reviews, in the SQL database or in MongoDB. The rules
// are in [Collection] and above, so that each back end stays this thin.
type Documents interface {
	Get(ctx context.Context, collection, key string) (Document, error)
	// Put and Delete return ErrConflict unless the stored version is was.
	Put(ctx context.Context, collection string, doc Document, was string) error
	Delete(ctx context.Context, collection, key, was string) error
	// Scan returns up to limit documents that follow a key, in the back end's order.
	Scan(ctx context.Context, collection, after string, limit int) ([]Document, error)
}

// A Collection keeps values of one type.
type Collection[T any] struct {
	In   Documents
	Name string
}

// Returned by the function given to Update, these end it without an error.
var (
	Unchanged = errors.New("leave the document as it is") //nolint:revive,staticcheck // an outcome, like fs.SkipDir
	Remove    = errors.New("remove the document")         //nolint:revive,staticcheck // likewise
)

// Get returns the value under key, or the zero value.
func (c Collection[T]) Get(ctx context.Context, key string) (T, error) {
	value, _, err := c.read(ctx, key)
	return value, err
}

// Update stores what change makes of the value under key, which is zero if there is
// none, and returns it. If another writer comes between, change is called again, so
// it must have no other effect.
func (c Collection[T]) Update(ctx context.Context, key string, change func(*T) error) (T, error) {
	for {
		value, version, err := c.read(ctx, key)
		if err != nil {
			return value, err
		}
		switch err = change(&value); {
		case errors.Is(err, Unchanged), errors.Is(err, Remove) && version == "":
			return value, nil
		case errors.Is(err, Remove):
			err = c.In.Delete(ctx, c.Name, key, version)
		case err == nil:
			err = c.write(ctx, key, value, version)
		}
		if !errors.Is(err, ErrConflict) {
			return value, err
		}
	}
}

// All yields every value. The loop's body may use the database.
func (c Collection[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for doc, err := range scan(ctx, c.In, c.Name) {
			var value T
			if err == nil {
				value, err = c.decode(doc)
			}
			if !yield(value, err) {
				return
			}
		}
	}
}

func scan(ctx context.Context, docs Documents, collection string) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		for after := ""; ; {
			page, err := docs.Scan(ctx, collection, after, scanPage)
			if err != nil {
				yield(Document{}, err)
				return
			}
			for _, doc := range page {
				if !yield(doc, nil) {
					return
				}
				after = doc.Key
			}
			if len(page) < scanPage {
				return
			}
		}
	}
}

func (c Collection[T]) read(ctx context.Context, key string) (value T, version string, err error) {
	doc, err := c.In.Get(ctx, c.Name, key)
	if err == nil && doc.Version != "" {
		value, err = c.decode(doc)
	}
	return value, doc.Version, err
}

func (c Collection[T]) decode(doc Document) (value T, err error) {
	if err := json.Unmarshal([]byte(doc.Body), &value); err != nil {
		return value, fmt.Errorf("read %s %s: %w", c.Name, doc.Key, err)
	}
	return value, nil
}

func (c Collection[T]) write(ctx context.Context, key string, value T, was string) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	} else if len(body) > MaxDocument {
		return fmt.Errorf("%s %s is over %d MiB, too large to store", c.Name, key, MaxDocument>>20)
	}
	// A counter would start again after a delete, and let a stale writer through.
	return c.In.Put(ctx, c.Name, Document{Key: key, Version: rand.Text(), Body: string(body)}, was)
}
